-- name: AddDelivery :exec
INSERT INTO deliveries (id, project_id, alert_id, channel_id, destination, services, notice, nonce, state, attempts, problem, created_at, tried_at, due_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14);

-- name: WaitingQueues :many
SELECT DISTINCT alert_id, channel_id FROM deliveries WHERE state = 'waiting';

-- name: WaitingDeliveries :many
SELECT * FROM deliveries WHERE state = 'waiting' AND alert_id = $1 AND channel_id = $2 ORDER BY id LIMIT $3;

-- name: ReaddressDeliveries :exec
UPDATE deliveries SET destination = $2 WHERE state = 'waiting' AND alert_id = $1 AND channel_id = 0 AND destination <> $2;

-- name: RecordAttempt :exec
UPDATE deliveries SET state = $2, attempts = attempts + 1, problem = $3, tried_at = $4, due_at = $5 WHERE id = $1 AND state <> 'delivered';

-- name: ShedDeliveries :exec
UPDATE deliveries SET state = 'failed', problem = sqlc.arg(problem), due_at = 0 WHERE id IN (
    SELECT d.id FROM deliveries d WHERE d.state = 'waiting' AND d.alert_id = sqlc.arg(alert_id) AND d.channel_id = sqlc.arg(channel_id)
    ORDER BY d.id DESC LIMIT 1000000000 OFFSET sqlc.arg(kept)
);

-- name: DeliveriesBefore :many
SELECT * FROM deliveries WHERE project_id = sqlc.arg(project_id) AND id < sqlc.arg(before_id)
    AND (alert_id = sqlc.arg(alert_id) OR sqlc.arg(alert_id) = 0)
    AND (channel_id = sqlc.arg(channel_id) OR sqlc.arg(channel_id) = 0)
ORDER BY id DESC LIMIT sqlc.arg(most);

-- name: LastAttempt :one
SELECT state, problem, tried_at FROM deliveries WHERE channel_id = $1 AND tried_at > 0 ORDER BY tried_at DESC, id DESC LIMIT 1;

-- name: CountWaiting :many
SELECT channel_id, count(*) AS waiting FROM deliveries WHERE state = 'waiting' GROUP BY channel_id;

-- name: PruneDeliveries :exec
DELETE FROM deliveries WHERE deliveries.project_id = sqlc.arg(project_id) AND deliveries.state <> 'waiting' AND (
    deliveries.created_at < sqlc.arg(oldest) OR
    deliveries.id <= (SELECT d.id FROM deliveries d WHERE d.project_id = sqlc.arg(project_id) ORDER BY d.id DESC LIMIT 1 OFFSET sqlc.arg(kept))
);
