-- name: AlertStandings :many
SELECT * FROM alert_standings;

-- name: SaveAlertStanding :exec
INSERT INTO alert_standings (alert_id, body) VALUES ($1, $2) ON CONFLICT (alert_id) DO UPDATE SET body = excluded.body;

-- name: DeleteAlertStanding :exec
DELETE FROM alert_standings WHERE alert_id = $1;

-- name: AddAlertHistory :exec
INSERT INTO alert_history (id, project_id, alert_id, body) VALUES ($1, $2, $3, $4);

-- name: PruneAlertHistory :exec
DELETE FROM alert_history WHERE alert_history.alert_id = sqlc.arg(alert_id) AND alert_history.id <= (
    SELECT newer.id FROM alert_history AS newer WHERE newer.alert_id = sqlc.arg(alert_id) ORDER BY newer.id DESC LIMIT 1 OFFSET sqlc.arg(kept)
);

-- name: HistoryOfProject :many
SELECT * FROM alert_history WHERE project_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3;

-- name: HistoryOfAlert :many
SELECT * FROM alert_history WHERE alert_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3;

-- name: AlertProgress :one
SELECT CAST(coalesce(max(evaluated_at), 0) AS BIGINT) FROM alert_progress;

-- name: SetAlertProgress :exec
INSERT INTO alert_progress (id, evaluated_at) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET evaluated_at = excluded.evaluated_at;

-- name: Silences :many
SELECT * FROM silences WHERE project_id = $1 AND ends_at > $2 ORDER BY ends_at, id;

-- name: AddSilence :exec
INSERT INTO silences (id, project_id, alert_id, labels, starts_at, ends_at, author, comment) VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: DeleteSilence :exec
DELETE FROM silences WHERE id = $1;

-- name: DeleteEndedSilences :exec
DELETE FROM silences WHERE project_id = $1 AND ends_at <= $2;

-- name: DeleteSilencesOfAlert :exec
DELETE FROM silences WHERE project_id = $1 AND alert_id = $2;

-- name: NewIssues :many
SELECT id, fingerprint, service, title, culprit, events, first_seen, EXISTS (
    SELECT 1 FROM issue_activity WHERE issue_id = issues.id AND kind IN ('resolved', 'resolved_in_next_release', 'ignored')
) AS handled
FROM issues WHERE project_id = $1 AND first_seen >= sqlc.arg(since) AND first_seen < sqlc.arg(until) AND merged_into + 0 = 0
ORDER BY first_seen DESC LIMIT sqlc.arg(most);

-- name: RegressedIssues :many
SELECT issues.id, fingerprint, service, title, culprit, events, last_seen, regression.id AS regression, regression.created_at, EXISTS (
    SELECT 1 FROM issue_activity AS later
    WHERE later.issue_id = issues.id AND later.id > regression.id AND later.kind IN ('resolved', 'resolved_in_next_release', 'ignored')
) AS handled
FROM issues JOIN issue_activity AS regression ON regression.issue_id = issues.id
WHERE project_id = $1 AND last_seen >= sqlc.arg(seen_since) AND merged_into + 0 = 0
    AND regression.kind = 'regressed' AND regression.created_at >= sqlc.arg(since) AND regression.created_at < sqlc.arg(until)
ORDER BY regression.id DESC LIMIT sqlc.arg(most);
