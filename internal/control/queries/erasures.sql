-- name: AddErasure :exec
INSERT INTO erasures (id, organisation_id, project_id, kind, signal, from_nanos, to_nanos, subject, author, ordered_at, receipt)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, '');

-- name: Erasure :one
SELECT * FROM erasures WHERE id = $1;

-- name: Erasures :many
SELECT * FROM erasures WHERE organisation_id = $1 AND (project_id = sqlc.arg(project_id) OR sqlc.arg(project_id) = 0) AND id < sqlc.arg(before_id)
ORDER BY id DESC LIMIT sqlc.arg(most);

-- name: ErasuresWithSubject :many
SELECT * FROM erasures WHERE subject <> '' ORDER BY id;

-- name: ForgetErasureSubject :exec
UPDATE erasures SET subject = '' WHERE id = $1;

-- name: FinishErasure :exec
UPDATE erasures SET receipt = $2 WHERE id = $1;

-- name: CountErasuresOfProject :one
SELECT count(*) FROM erasures WHERE project_id = $1 AND kind = 'project';

-- name: ClearErasedErrors :exec
DELETE FROM erased_errors WHERE erasure_id = $1;

-- name: AddErasedErrors :exec
INSERT INTO erased_errors (project_id, erasure_id, fingerprint, events) VALUES ($1, $2, $3, $4);

-- name: ErasedFingerprints :many
SELECT fingerprint FROM erased_errors WHERE erasure_id = $1 ORDER BY fingerprint LIMIT $2;

-- name: TakeErasedErrors :many
DELETE FROM erased_errors WHERE erasure_id = $1 AND fingerprint = $2 RETURNING events;

-- name: IssueHeadings :many
SELECT fingerprint, title, culprit, value FROM issues WHERE project_id = $1;

-- name: RetitleIssue :exec
UPDATE issues SET words = $2, title = $3, culprit = $4, type = $5, value = $6 WHERE id = $1;

-- name: BlankMergedIssue :exec
UPDATE issues SET environments = '', user_hashes = $2, first_release = '', last_release = '' WHERE id = $1;

-- name: RewordMerge :exec
UPDATE issue_activity SET text = sqlc.arg(text) WHERE issue_id = $1 AND kind = 'merged' AND text LIKE sqlc.arg(pattern);

-- name: DeleteIssueAndMerges :exec
DELETE FROM issues WHERE project_id = $1 AND merged_into = $2 OR id = $2;

-- name: ErasedPage :one
SELECT bits FROM erased_places WHERE project_id = $1 AND topic = $2 AND page = $3;

-- name: SaveErasedPage :exec
INSERT INTO erased_places (project_id, topic, page, bits) VALUES ($1, $2, $3, $4)
ON CONFLICT (project_id, topic, page) DO UPDATE SET bits = excluded.bits;

-- name: NotifiedTypes :many
SELECT n.customer, n.type FROM customer_notifications AS n WHERE n.project_id = $1
UNION SELECT i.customer, i.type FROM customer_incidents AS i WHERE i.project_id = $1;

-- name: NotifiedEnvironments :many
SELECT n.environment FROM customer_notifications AS n WHERE n.project_id = $1
UNION SELECT i.environment FROM customer_incidents AS i WHERE i.project_id = $1;

-- name: DeleteNotificationsOfType :execrows
DELETE FROM customer_notifications WHERE project_id = $1 AND environment = $2 AND customer = $3 AND type = $4;

-- name: DeleteDebugModesOfCustomer :exec
DELETE FROM customer_debug_modes WHERE project_id = $1 AND customer = $2;

-- name: AuditOfCustomers :many
SELECT id, action, target, detail FROM audit_entries
WHERE project_id = $1 AND (action LIKE 'customer%' OR action LIKE '%budget%');

-- name: RewordAuditEntry :exec
UPDATE audit_entries SET target = $2, detail = $3 WHERE id = $1;

-- name: DeleteAlertChange :exec
DELETE FROM alert_history WHERE id = $1;

-- name: DeleteFinishedDelivery :execrows
DELETE FROM deliveries WHERE id = $1 AND state <> 'waiting';

-- name: RewordDelivery :exec
UPDATE deliveries SET notice = $2 WHERE id = $1;

-- name: ClearIntakeExamples :exec
UPDATE intake_counts SET example = '' WHERE project_id = $1 AND example <> '';

-- name: DroppedKeyNames :many
SELECT DISTINCT reason FROM intake_counts WHERE project_id = $1 AND signal = $2;

-- name: DeleteDroppedKey :exec
DELETE FROM intake_counts WHERE project_id = $1 AND signal = $2 AND reason = $3;

-- name: WrittenTexts :many
SELECT 'saved search' AS kind, s.id, CAST(s.name || ' ' || s.state AS TEXT) AS text FROM saved_searches AS s WHERE s.project_id = $1
UNION ALL SELECT d.kind, d.id, d.name || ' ' || d.body FROM definitions AS d WHERE d.project_id = $1
UNION ALL SELECT 'silence', m.id, m.labels || ' ' || m.comment FROM silences AS m WHERE m.project_id = $1
UNION ALL SELECT 'pipeline of project', p.project_id, p.steps FROM pipelines AS p WHERE p.project_id = $1
UNION ALL SELECT 'budget', b.id, b.customer FROM llm_budgets AS b WHERE b.project_id = $1
UNION ALL SELECT 'comment on issue', i.id, a.text FROM issues AS i JOIN issue_activity AS a ON a.issue_id = i.id WHERE i.project_id = $1 AND a.kind = 'comment';

-- name: RevokeCredentialsOfProject :exec
UPDATE credentials SET state = 'revoked', name = '', services = 'null' WHERE project_id = $1;

-- name: ForgetSubjectsOfProject :exec
UPDATE erasures SET subject = '' WHERE project_id = $1;

-- name: DeleteStandingsOfProject :exec
DELETE FROM alert_standings WHERE alert_id IN (SELECT id FROM definitions WHERE project_id = $1);

-- name: DeleteProject :exec
DELETE FROM projects WHERE id = $1;
