-- +goose Up
-- No key refers to the definition: the row outlives it until its channels have been told that it is gone.
CREATE TABLE alert_standings (
    alert_id BIGINT PRIMARY KEY,
    body     TEXT NOT NULL -- JSON
);

CREATE TABLE alert_history (
    id         BIGINT PRIMARY KEY,
    project_id BIGINT NOT NULL,
    alert_id   BIGINT NOT NULL,
    body       TEXT NOT NULL -- JSON
);
CREATE INDEX alert_history_by_project ON alert_history (project_id, id);
CREATE INDEX alert_history_by_alert ON alert_history (alert_id, id);

-- Its one row says up to when all that was due had been evaluated.
CREATE TABLE alert_progress (
    id           BIGINT PRIMARY KEY,
    evaluated_at BIGINT NOT NULL
);

CREATE TABLE silences (
    id         BIGINT PRIMARY KEY,
    project_id BIGINT NOT NULL REFERENCES projects (id),
    alert_id   BIGINT NOT NULL, -- 0 for every alert
    labels     TEXT NOT NULL,   -- those that a group must have: a JSON object, or null
    starts_at  BIGINT NOT NULL,
    ends_at    BIGINT NOT NULL,
    author     TEXT NOT NULL,
    comment    TEXT NOT NULL
);
CREATE INDEX silences_by_project ON silences (project_id, ends_at);
