-- These run only in PostgreSQL.

-- name: Nodes :many
SELECT sqlc.embed(nodes), CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT) AS present FROM nodes ORDER BY id;

-- name: AddNode :exec
INSERT INTO nodes (id, name, url, version, key_check, embedded, state, run, term, seen_at)
VALUES ($1, $2, $3, $4, $5, $6, 'running', $7, 0, CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT));

-- name: NoteNodeSeen :exec
UPDATE nodes SET seen_at = CAST(extract(epoch FROM clock_timestamp()) * 1000 AS BIGINT) WHERE id = $1 AND run = $2;

-- name: SetNodeState :exec
UPDATE nodes SET state = $2 WHERE id = $1;

-- name: SetNodeTerm :exec
UPDATE nodes SET term = $2 WHERE id = $1;

-- name: DeleteNode :exec
DELETE FROM nodes WHERE id = $1;

-- name: SharedCounters :many
SELECT name, last_id FROM counters WHERE name LIKE 'shared %';

-- name: DeleteCounter :exec
DELETE FROM counters WHERE name = $1;

-- name: SharedFile :one
SELECT body FROM shared_files WHERE name = $1;

-- name: SaveSharedFile :exec
INSERT INTO shared_files (name, body) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET body = excluded.body;
