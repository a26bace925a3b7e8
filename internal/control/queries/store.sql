-- name: ReserveIDs :one
INSERT INTO counters (name, last_id) VALUES (sqlc.arg(name), sqlc.arg(count))
ON CONFLICT (name) DO UPDATE SET last_id = counters.last_id + excluded.last_id
RETURNING last_id;

-- name: MigrationChecksums :many
SELECT * FROM migration_checksums ORDER BY version;

-- name: AddMigrationChecksum :exec
INSERT INTO migration_checksums (version, sha256) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: Counter :one
SELECT CAST(coalesce(max(last_id), 0) AS BIGINT) FROM counters WHERE name = $1;

-- name: AddAdditiveMigration :exec
INSERT INTO additive_migrations (version) VALUES ($1) ON CONFLICT DO NOTHING;

-- name: AdditiveMigrationsAfter :one
SELECT count(*) FROM additive_migrations WHERE version > $1;
