-- name: AddCustomerPortal :exec
INSERT INTO customer_portal (id, salt, stream_head) VALUES (1, $1, 0) ON CONFLICT DO NOTHING;

-- name: CustomerPortal :one
SELECT * FROM customer_portal;

-- name: AdvancePortal :exec
UPDATE customer_portal SET stream_head = $1, revision = $2, deleted_in = $3;

-- name: NoteDeletedIncidents :exec
UPDATE customer_portal SET revision = revision + 1, deleted_in = revision + 1;

-- name: SetReservedStreamID :exec
UPDATE customer_portal SET reserved = $1;

-- name: AddDetour :exec
INSERT INTO stream_detours (last_id, first_id, shift, batch, made_at) VALUES ($1, $2, $3, $4, $5);

-- name: DetourOfBatch :one
SELECT * FROM stream_detours WHERE batch = $1 AND batch <> 0;

-- name: UnfinishedDetours :many
SELECT * FROM stream_detours WHERE batch <> 0 AND batch <> $1 AND made_at > $2 ORDER BY last_id DESC LIMIT 100;

-- name: Detours :many
SELECT * FROM stream_detours WHERE last_id > $1 ORDER BY last_id LIMIT $2;

-- name: CloseDetour :exec
UPDATE stream_detours SET batch = 0 WHERE last_id = $1;

-- name: DeleteDetour :exec
DELETE FROM stream_detours WHERE last_id = $1;

-- name: PruneDetours :exec
DELETE FROM stream_detours WHERE made_at < $1;

-- name: DebugModes :many
SELECT * FROM customer_debug_modes;

-- name: SetDebugMode :exec
INSERT INTO customer_debug_modes (project_id, environment, customer, ends_at) VALUES ($1, $2, $3, $4)
ON CONFLICT (project_id, environment, customer) DO UPDATE SET ends_at = excluded.ends_at;

-- name: PruneDebugModes :exec
DELETE FROM customer_debug_modes WHERE ends_at <= $1;

-- name: Incidents :many
SELECT * FROM customer_incidents WHERE revision > $1;

-- name: SaveIncident :exec
INSERT INTO customer_incidents (project_id, environment, customer, type, service, category, failed_at, succeeded_at, recovered_at, hold, revision)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
ON CONFLICT (project_id, environment, customer, type) DO UPDATE SET
    service = excluded.service, category = excluded.category, failed_at = excluded.failed_at,
    succeeded_at = excluded.succeeded_at, recovered_at = excluded.recovered_at, hold = excluded.hold, revision = excluded.revision;

-- name: DeleteIncident :exec
DELETE FROM customer_incidents WHERE project_id = $1 AND environment = $2 AND customer = $3 AND type = $4;

-- name: LastNotificationNumber :one
SELECT CAST(coalesce(max(number), 0) AS BIGINT) FROM customer_notifications WHERE project_id = $1 AND environment = $2 AND customer = $3;

-- name: AddNotification :exec
INSERT INTO customer_notifications (project_id, environment, customer, number, id, kind, happened_at, type, service, category)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);

-- name: Notifications :many
SELECT n.number, n.kind, n.happened_at, n.type, n.service, n.category,
    (SELECT e.state FROM customer_notification_events e WHERE e.notification_id = n.id ORDER BY e.position DESC LIMIT 1) AS state
FROM customer_notifications n
WHERE n.project_id = $1 AND n.environment = $2 AND n.customer = $3
ORDER BY n.number DESC LIMIT $4;

-- name: PruneNotifications :exec
DELETE FROM customer_notifications WHERE project_id = $1 AND happened_at < $2;

-- name: LastNotificationEvent :one
SELECT e.* FROM customer_notifications n JOIN customer_notification_events e ON e.notification_id = n.id
WHERE n.project_id = $1 AND n.environment = $2 AND n.customer = $3 AND n.number = $4
ORDER BY e.position DESC LIMIT 1;

-- name: AddNotificationEvent :exec
INSERT INTO customer_notification_events (notification_id, position, state, created_at) VALUES ($1, $2, $3, $4);

-- name: PruneNotificationEvents :exec
DELETE FROM customer_notification_events WHERE notification_id = $1 AND position > 0 AND position <= $2;
