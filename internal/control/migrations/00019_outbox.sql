-- +goose Up
-- A row outlives its alert and its channel, as their log.
CREATE TABLE deliveries (
    id          BIGINT PRIMARY KEY,
    project_id  BIGINT NOT NULL REFERENCES projects (id),
    alert_id    BIGINT NOT NULL, -- 0 for a test
    channel_id  BIGINT NOT NULL, -- 0 for an alert's own webhook
    destination TEXT NOT NULL,   -- the channel's name, or that webhook's address
    services    TEXT NOT NULL,   -- the alert's: a JSON array, or null for all
    notice      TEXT NOT NULL,   -- JSON
    nonce       TEXT NOT NULL,   -- by which a receiver knows a repeat, also after a restore
    state       TEXT NOT NULL,   -- waiting, delivered or failed
    attempts    BIGINT NOT NULL,
    problem     TEXT NOT NULL,   -- of the last attempt
    created_at  BIGINT NOT NULL,
    tried_at    BIGINT NOT NULL,
    due_at      BIGINT NOT NULL
);
CREATE INDEX deliveries_waiting ON deliveries (alert_id, channel_id, id) WHERE state = 'waiting';
CREATE INDEX deliveries_by_project ON deliveries (project_id, id);
CREATE INDEX deliveries_by_channel ON deliveries (channel_id, tried_at, id);
