-- +goose Up
CREATE TABLE definitions (
    id         BIGINT PRIMARY KEY,
    project_id BIGINT NOT NULL REFERENCES projects (id),
    kind       TEXT NOT NULL, -- dashboard, alert or channel
    name       TEXT NOT NULL,
    version    BIGINT NOT NULL,
    services   TEXT NOT NULL, -- those that an alert reads: a JSON array, or null for all
    channels   TEXT NOT NULL, -- the names of those that an alert notifies: a JSON array, or null
    author     TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    body       TEXT NOT NULL  -- JSON
);
CREATE UNIQUE INDEX definitions_by_name ON definitions (project_id, kind, name);
