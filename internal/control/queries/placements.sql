-- name: Placements :many
SELECT sequence, attribute, place FROM placements
WHERE project_id = $1 AND signal = $2 AND sequence > $3
ORDER BY sequence;

-- name: AddPlacement :exec
INSERT INTO placements (project_id, signal, sequence, attribute, place) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (project_id, signal, attribute, place) DO NOTHING;
