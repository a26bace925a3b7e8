-- name: IssuesLastSeenBefore :many
SELECT id FROM issues WHERE project_id = $1 AND last_seen < $2 AND merged_into + 0 = 0 ORDER BY last_seen LIMIT $3;

-- name: CountIssuesLastSeenBefore :one
SELECT count(*) FROM issues WHERE project_id = $1 AND last_seen < $2 AND merged_into + 0 = 0;

-- name: ExpireIssue :exec
DELETE FROM issues WHERE id = $1;

-- name: ExpireMergedIssues :exec
DELETE FROM issues WHERE project_id = $1 AND merged_into = $2;

-- name: ExpireReleases :exec
DELETE FROM releases WHERE project_id = $1 AND last_day < $2;

-- name: NoteEarlyDeletion :exec
INSERT INTO early_deletions (day, row_count, bytes, deleted_at) VALUES ($1, $2, $3, $4)
ON CONFLICT (day) DO UPDATE SET deleted_at = excluded.deleted_at;

-- name: EarlyDeletions :many
SELECT * FROM early_deletions ORDER BY day DESC LIMIT $1;
