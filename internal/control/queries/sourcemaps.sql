-- name: AddSourceChunk :exec
INSERT INTO source_chunks (uploader, checksum, organisation_id, size, created_at, data) VALUES ($1, $2, $3, $4, $5, $6)
ON CONFLICT (uploader, checksum) DO UPDATE SET created_at = excluded.created_at;

-- name: SourceChunkUse :one
SELECT count(*) AS chunks, CAST(coalesce(sum(size), 0) AS BIGINT) AS size FROM source_chunks WHERE organisation_id = $1;

-- name: SourceChunkSizes :many
SELECT checksum, size FROM source_chunks WHERE uploader = $1;

-- name: SourceChunk :one
SELECT data FROM source_chunks WHERE uploader = $1 AND checksum = $2;

-- name: DeleteSourceChunk :exec
DELETE FROM source_chunks WHERE uploader = $1 AND checksum = $2;

-- name: DeleteOldSourceChunks :exec
DELETE FROM source_chunks WHERE created_at < $1;

-- name: AddSourceBundle :exec
INSERT INTO source_bundles (id, project_id, checksum, release_name, dist, scripts, size, author, turn, uploaded_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);

-- name: RenewSourceBundle :execrows
UPDATE source_bundles SET turn = $5, uploaded_at = $6 WHERE project_id = $1 AND checksum = $2 AND release_name = $3 AND dist = $4;

-- name: SourceBundles :many
SELECT * FROM source_bundles WHERE project_id = $1 ORDER BY turn DESC;

-- name: OldestSourceBundle :one
SELECT id FROM source_bundles WHERE project_id = $1 ORDER BY turn LIMIT 1;

-- name: SourceBundleUse :one
SELECT count(*) AS bundles, CAST(coalesce(sum(scripts), 0) AS BIGINT) AS scripts FROM source_bundles WHERE project_id = $1;

-- name: DeleteSourceBundle :one
DELETE FROM source_bundles WHERE project_id = $1 AND id = $2 RETURNING *;

-- name: AddSourceScript :exec
INSERT INTO source_scripts (bundle_id, project_id, url, debug_id, code, map) VALUES ($1, $2, $3, $4, $5, $6);

-- name: SourceScripts :many
SELECT s.url, s.debug_id, s.code, s.map FROM source_scripts s WHERE s.project_id = $1 AND s.bundle_id = $2 ORDER BY s.url;

-- name: SourceScriptByDebugID :one
SELECT s.url, s.debug_id, s.code, s.map FROM source_scripts s JOIN source_bundles b ON b.id = s.bundle_id
WHERE s.project_id = $1 AND s.debug_id = $2 ORDER BY b.turn DESC LIMIT 1;

-- name: SourceScriptByURL :one
SELECT s.url, s.debug_id, s.code, s.map FROM source_bundles b JOIN source_scripts s ON s.bundle_id = b.id
WHERE b.project_id = $1 AND b.release_name = $2 AND b.dist IN ($3, '') AND s.url = $4 ORDER BY b.dist DESC, b.turn DESC LIMIT 1;

-- name: SourceDists :many
SELECT DISTINCT dist FROM source_bundles WHERE project_id = $1 AND release_name = $2;

-- name: AddSourceFile :exec
INSERT INTO source_files (project_id, digest, size, data) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING;

-- name: SourceFile :one
SELECT data FROM source_files WHERE project_id = $1 AND digest = $2;

-- name: SourceFileUse :one
SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM source_files WHERE project_id = $1;

-- name: DeleteUnusedSourceFile :exec
DELETE FROM source_files WHERE source_files.project_id = $1 AND digest = $2
AND NOT EXISTS (SELECT 1 FROM source_scripts s WHERE s.project_id = $1 AND s.code = $2)
AND NOT EXISTS (SELECT 1 FROM source_scripts s WHERE s.project_id = $1 AND s.map = $2);
