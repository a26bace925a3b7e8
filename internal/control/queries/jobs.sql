-- name: CreateJob :exec
INSERT INTO jobs (
    id, kind, organisation_id, project_id, subject, from_nanos, to_nanos, parameters, once_key, locks, services, author, owner,
    state, cancelling, saved, result, course, created_at, started_at, finished_at, expires_at
) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, 'waiting', FALSE, 'null', 'null', '{}', $14, 0, 0, 0);

-- name: Job :one
SELECT * FROM jobs WHERE id = $1;

-- name: UnfinishedJobs :many
SELECT * FROM jobs WHERE finished_at = 0 ORDER BY id;

-- name: UnfinishedJobsLike :many
SELECT id, once_key FROM jobs WHERE finished_at = 0 AND kind = $1 AND project_id = $2;

-- name: Jobs :many
SELECT * FROM jobs WHERE id < sqlc.arg(below)
    AND (CAST(sqlc.arg(organisation) AS BIGINT) = 0 OR organisation_id = sqlc.arg(organisation))
    AND (CAST(sqlc.arg(of_kind) AS TEXT) = '' OR kind = sqlc.arg(of_kind))
    AND (CAST(sqlc.arg(in_state) AS TEXT) = '' OR state = sqlc.arg(in_state))
ORDER BY id DESC LIMIT sqlc.arg(most);

-- name: ProjectJobs :many
SELECT * FROM jobs WHERE project_id = sqlc.arg(project) AND id < sqlc.arg(below)
    AND (CAST(sqlc.arg(of_kind) AS TEXT) = '' OR kind = sqlc.arg(of_kind))
    AND (CAST(sqlc.arg(in_state) AS TEXT) = '' OR state = sqlc.arg(in_state))
ORDER BY id DESC LIMIT sqlc.arg(most);

-- name: SaveJob :exec
UPDATE jobs SET state = $2, saved = $3, result = $4, course = $5, started_at = $6, finished_at = $7, expires_at = $8 WHERE id = $1;

-- name: SetJobCancelling :exec
UPDATE jobs SET cancelling = $2 WHERE id = $1;

-- name: WipeJob :exec
UPDATE jobs SET parameters = 'null', saved = 'null', once_key = '' WHERE id = $1;

-- name: DeleteJob :exec
DELETE FROM jobs WHERE id = $1;

-- name: PruneJobs :exec
DELETE FROM jobs WHERE expires_at > 0 AND expires_at <= $1;
