-- name: PriceOverrides :many
SELECT * FROM price_overrides ORDER BY id;

-- name: CreatePriceOverride :exec
INSERT INTO price_overrides (id, project_id, provider, model, starts_at, rates, author, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: DeletePriceOverride :exec
DELETE FROM price_overrides WHERE project_id = $1 AND id = $2;

-- name: Repricings :many
SELECT * FROM repricings WHERE project_id = $1 ORDER BY id DESC LIMIT $2;

-- name: NextRepricing :one
SELECT * FROM repricings WHERE finished_at = 0 ORDER BY id LIMIT 1;

-- name: CountUnfinishedRepricings :one
SELECT count(*) FROM repricings WHERE project_id = $1 AND finished_at = 0;

-- name: CreateRepricing :exec
INSERT INTO repricings (id, project_id, from_nanos, to_nanos, model, progress, author, created_at, finished_at)
VALUES ($1, $2, $3, $4, $5, '{}', $6, $7, 0);

-- name: AdvanceRepricing :exec
UPDATE repricings SET progress = $2, finished_at = $3 WHERE id = $1;
