-- +goose Up
-- The channels that hear of the server's own health.
CREATE TABLE health_channels (
    channel_id BIGINT PRIMARY KEY REFERENCES definitions (id) ON DELETE CASCADE
);

-- Its one row holds the findings that have been told, and the history of the disks.
CREATE TABLE health_memory (
    id   BIGINT PRIMARY KEY,
    body TEXT NOT NULL -- JSON
);
