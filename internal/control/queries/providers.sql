-- name: LLMProviders :many
SELECT * FROM llm_providers;

-- name: SaveLLMProvider :exec
INSERT INTO llm_providers (project_id, name, kind, base_url, sealed_key, updated_at)
VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (project_id, name) DO UPDATE SET
    kind = excluded.kind,
    base_url = excluded.base_url,
    sealed_key = excluded.sealed_key,
    updated_at = excluded.updated_at;

-- name: DeleteLLMProvider :one
DELETE FROM llm_providers WHERE project_id = $1 AND name = $2 RETURNING name;
