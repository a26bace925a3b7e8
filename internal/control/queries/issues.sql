-- name: Issue :one
SELECT * FROM issues WHERE id = $1;

-- name: IssueByFingerprint :one
SELECT * FROM issues WHERE project_id = $1 AND fingerprint = $2;

-- name: MergedFingerprints :many
SELECT fingerprint FROM issues WHERE project_id = $1 AND merged_into = $2;

-- name: Merges :many
SELECT merged.fingerprint, head.fingerprint AS head FROM issues AS merged JOIN issues AS head ON head.id = merged.merged_into
WHERE merged.project_id = $1 AND merged.merged_into > 0;

-- name: AddIssue :exec
INSERT INTO issues (
    id, project_id, fingerprint, service, words, title, culprit, type, value,
    events, users, first_seen, last_seen, first_release, last_release, level, unhandled, environments, user_hashes,
    merged_into, status, regressed, assignee, resolved_at, resolved_in
) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, 0, 'unresolved', FALSE, 0, 0, '');

-- name: SaveIssue :exec
UPDATE issues SET
    events = $2, users = $3, first_seen = $4, last_seen = $5, first_release = $6, last_release = $7, level = $8, unhandled = $9,
    environments = $10, user_hashes = $11, status = $12, regressed = $13, assignee = $14, resolved_at = $15, resolved_in = $16
WHERE id = $1;

-- name: AdvanceIssue :exec
UPDATE issues SET events = $2, users = $3, last_seen = $4, first_release = $5, last_release = $6, level = $7, environments = $8, user_hashes = $9
WHERE id = $1;

-- name: MergeIssue :exec
UPDATE issues SET merged_into = sqlc.arg(head) WHERE id = sqlc.arg(id);

-- name: MoveMerges :exec
UPDATE issues SET merged_into = sqlc.arg(head) WHERE project_id = sqlc.arg(project_id) AND merged_into = sqlc.arg(id);

-- name: MoveIssueActivity :exec
UPDATE issue_activity SET issue_id = sqlc.arg(head) WHERE issue_id = sqlc.arg(id);

-- name: AddIssueActivity :exec
INSERT INTO issue_activity (id, issue_id, created_at, kind, actor, text) VALUES ($1, $2, $3, $4, $5, $6);

-- name: IssueActivity :many
SELECT * FROM issue_activity WHERE issue_id = $1 ORDER BY id DESC LIMIT $2;

-- name: NoteRelease :exec
INSERT INTO releases (project_id, service, name, first_seen, last_day) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (project_id, service, name) DO UPDATE SET last_day = excluded.last_day WHERE releases.last_day < excluded.last_day;

-- name: ReleaseFirstSeen :one
SELECT first_seen FROM releases WHERE project_id = $1 AND service = $2 AND name = $3;

-- name: LatestReleases :many
SELECT name FROM releases WHERE project_id = $1 AND service = $2 ORDER BY first_seen DESC, name DESC LIMIT $3;

-- name: IssueWatermark :one
SELECT * FROM issue_watermarks WHERE epoch = $1;

-- name: SetIssueWatermark :exec
INSERT INTO issue_watermarks (epoch, sequence, project_id, fingerprint) VALUES ($1, $2, $3, $4)
ON CONFLICT (epoch) DO UPDATE SET sequence = excluded.sequence, project_id = excluded.project_id, fingerprint = excluded.fingerprint;
