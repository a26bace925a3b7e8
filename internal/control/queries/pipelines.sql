-- name: Pipelines :many
SELECT * FROM pipelines ORDER BY project_id;

-- name: SavePipeline :exec
INSERT INTO pipelines (project_id, version, steps, author, updated_at)
VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (project_id) DO UPDATE SET
    version = excluded.version,
    steps = excluded.steps,
    author = excluded.author,
    updated_at = excluded.updated_at;

-- name: PipelineVersion :one
SELECT CAST(coalesce(max(version), 0) AS BIGINT) FROM pipelines WHERE project_id = $1;
