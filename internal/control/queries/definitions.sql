-- name: Definitions :many
SELECT * FROM definitions WHERE project_id = $1 AND kind = $2 ORDER BY lower(name), id;

-- name: DefinitionsOfKind :many
SELECT * FROM definitions WHERE kind = $1 ORDER BY id;

-- name: Definition :one
SELECT * FROM definitions WHERE project_id = $1 AND kind = $2 AND id = $3;

-- name: DefinitionByName :one
SELECT * FROM definitions WHERE project_id = $1 AND kind = $2 AND name = $3;

-- name: CountDefinitions :one
SELECT count(*) FROM definitions WHERE project_id = $1 AND kind = $2;

-- name: SaveDefinition :exec
INSERT INTO definitions (id, project_id, kind, name, version, services, channels, author, updated_at, body)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (id) DO UPDATE SET
    name = excluded.name,
    version = excluded.version,
    services = excluded.services,
    channels = excluded.channels,
    author = excluded.author,
    updated_at = excluded.updated_at,
    body = excluded.body;

-- name: DeleteDefinition :exec
DELETE FROM definitions WHERE id = $1;
