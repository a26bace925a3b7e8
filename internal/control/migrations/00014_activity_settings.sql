-- +goose Up
ALTER TABLE projects ADD COLUMN activity_days BIGINT NOT NULL DEFAULT 365;

-- A project without a row has the defaults.
CREATE TABLE activity_settings (
    project_id BIGINT PRIMARY KEY REFERENCES projects (id),
    settings   TEXT NOT NULL -- JSON
);
