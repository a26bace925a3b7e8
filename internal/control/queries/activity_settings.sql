-- name: ActivitySettings :many
SELECT * FROM activity_settings;

-- name: SaveActivitySettings :exec
INSERT INTO activity_settings (project_id, settings) VALUES ($1, $2)
ON CONFLICT (project_id) DO UPDATE SET settings = excluded.settings;
