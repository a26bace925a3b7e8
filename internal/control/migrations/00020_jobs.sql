-- +goose Up
-- A job outlives its project, as the receipt of its deletion.
CREATE TABLE jobs (
    id              BIGINT PRIMARY KEY,
    kind            TEXT NOT NULL,
    organisation_id BIGINT NOT NULL, -- 0 for the server's own
    project_id      BIGINT NOT NULL, -- likewise
    subject         TEXT NOT NULL,
    from_nanos      BIGINT NOT NULL, -- both 0 for no range
    to_nanos        BIGINT NOT NULL,
    parameters      TEXT NOT NULL,   -- JSON
    once_key        TEXT NOT NULL,
    locks           TEXT NOT NULL,   -- a JSON array
    services        TEXT NOT NULL,   -- the author's: a JSON array, or null for all
    author          TEXT NOT NULL,
    owner           TEXT NOT NULL,
    state           TEXT NOT NULL,   -- waiting, running, done, failed or cancelled
    cancelling      BOOLEAN NOT NULL,
    saved           TEXT NOT NULL,   -- JSON, the kind's own
    result          TEXT NOT NULL,   -- JSON
    course          TEXT NOT NULL,   -- JSON, the runner's own
    created_at      BIGINT NOT NULL,
    started_at      BIGINT NOT NULL,
    finished_at     BIGINT NOT NULL, -- 0 until then
    expires_at      BIGINT NOT NULL  -- likewise
);
CREATE INDEX jobs_unfinished ON jobs (id) WHERE finished_at = 0;
CREATE INDEX jobs_by_project ON jobs (project_id, id);
CREATE INDEX jobs_by_expiry ON jobs (expires_at);
