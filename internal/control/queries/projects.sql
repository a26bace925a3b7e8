-- name: CountOrganisations :one
SELECT count(*) FROM organisations;

-- name: AddOrganisation :exec
INSERT INTO organisations (id, name, created_at) VALUES ($1, $2, $3);

-- name: OrganisationName :one
SELECT name FROM organisations WHERE id = $1;

-- name: RenameOrganisation :exec
UPDATE organisations SET name = $2 WHERE id = $1;

-- name: Projects :many
SELECT * FROM projects ORDER BY id;

-- name: Project :one
SELECT * FROM projects WHERE id = $1;

-- name: SaveProject :exec
INSERT INTO projects (
    id, organisation_id, name, created_at, logs_days, spans_days, errors_days, rollups_days,
    ingest_bytes_per_second, spool_share_percent, concurrent_reads, reads_per_minute,
    llm_days, llm_bodies_days, discards_llm_bodies, activity_days, metrics_days, active_series
) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18)
ON CONFLICT (id) DO UPDATE SET
    name = excluded.name,
    logs_days = excluded.logs_days,
    spans_days = excluded.spans_days,
    errors_days = excluded.errors_days,
    llm_days = excluded.llm_days,
    llm_bodies_days = excluded.llm_bodies_days,
    discards_llm_bodies = excluded.discards_llm_bodies,
    activity_days = excluded.activity_days,
    metrics_days = excluded.metrics_days,
    active_series = excluded.active_series,
    rollups_days = excluded.rollups_days,
    ingest_bytes_per_second = excluded.ingest_bytes_per_second,
    spool_share_percent = excluded.spool_share_percent,
    concurrent_reads = excluded.concurrent_reads,
    reads_per_minute = excluded.reads_per_minute;
