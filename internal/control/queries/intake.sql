-- name: AddIntakeCount :exec
INSERT INTO intake_counts (project_id, day, key_id, signal, reason, records, bytes, example, last_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
ON CONFLICT (project_id, day, key_id, signal, reason) DO UPDATE SET
    records = intake_counts.records + excluded.records,
    bytes = intake_counts.bytes + excluded.bytes,
    example = excluded.example,
    last_at = excluded.last_at;

-- name: IntakeCounts :many
SELECT * FROM intake_counts WHERE project_id = $1 AND day >= $2;

-- name: PruneIntakeCounts :exec
DELETE FROM intake_counts WHERE day < $1;
