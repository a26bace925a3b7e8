-- name: HealthChannels :many
SELECT definitions.* FROM definitions JOIN health_channels ON health_channels.channel_id = definitions.id ORDER BY definitions.id;

-- name: IsHealthChannel :one
SELECT count(*) FROM health_channels WHERE channel_id = $1;

-- name: ClearHealthChannels :exec
DELETE FROM health_channels;

-- name: AddHealthChannel :exec
INSERT INTO health_channels (channel_id) VALUES ($1) ON CONFLICT (channel_id) DO NOTHING;

-- name: ChannelOfAnyProject :one
SELECT * FROM definitions WHERE id = $1 AND kind = 'channel';

-- name: HealthMemory :one
SELECT body FROM health_memory WHERE id = 1;

-- name: SaveHealthMemory :exec
INSERT INTO health_memory (id, body) VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET body = excluded.body;
