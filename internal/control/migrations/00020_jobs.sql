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

INSERT INTO jobs (
    id, kind, organisation_id, project_id, subject, from_nanos, to_nanos, parameters, once_key, locks, services, author, owner,
    state, cancelling, saved, result, course, created_at, started_at, finished_at, expires_at
)
SELECT r.id, 'repricing', p.organisation_id, r.project_id, r.model, r.from_nanos, r.to_nanos, 'null', '',
    '["data/' || CAST(r.project_id AS TEXT) || '/llm","llm_new_prices"]', 'null', r.author, '',
    CASE WHEN r.finished_at > 0 THEN 'done' WHEN r.progress = '{}' THEN 'waiting' ELSE 'running' END, FALSE, r.progress, 'null',
    CASE WHEN r.finished_at > 0 THEN '{"progress":1}' ELSE '{}' END,
    r.created_at, CASE WHEN r.progress = '{}' THEN 0 ELSE r.created_at END, r.finished_at, 0
FROM repricings AS r JOIN projects AS p ON p.id = r.project_id;
UPDATE counters SET name = 'jobs' WHERE name = 'repricings';
DROP TABLE repricings;
