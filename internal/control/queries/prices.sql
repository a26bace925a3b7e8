-- name: PriceOverrides :many
SELECT * FROM price_overrides ORDER BY id;

-- name: CreatePriceOverride :exec
INSERT INTO price_overrides (id, project_id, provider, model, starts_at, rates, author, updated_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8);

-- name: DeletePriceOverride :exec
DELETE FROM price_overrides WHERE project_id = $1 AND id = $2;
