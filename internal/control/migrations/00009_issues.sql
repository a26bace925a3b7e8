-- +goose Up
-- Each fingerprint has a row. Times are in nanoseconds. What searches test comes first, and what is long last.
-- No key refers to projects: the spool may hold events of a project that this row store has never had.
CREATE TABLE issues (
    id            BIGINT PRIMARY KEY,
    project_id    BIGINT NOT NULL,
    merged_into   BIGINT NOT NULL, -- the issue that counts its events, or 0
    status        TEXT NOT NULL,   -- unresolved, resolved or ignored
    regressed     BOOLEAN NOT NULL,
    unhandled     BOOLEAN NOT NULL,
    assignee      BIGINT NOT NULL, -- a user, or 0
    events        BIGINT NOT NULL,
    users         BIGINT NOT NULL,
    first_seen    BIGINT NOT NULL,
    last_seen     BIGINT NOT NULL,
    service       TEXT NOT NULL,
    words         TEXT NOT NULL,   -- those of title and culprit, in lower case and between spaces
    fingerprint   TEXT NOT NULL,   -- in hexadecimal
    environments  TEXT NOT NULL,   -- a JSON object of when each was last seen, with a member on each line
    resolved_at   BIGINT NOT NULL,
    resolved_in   TEXT NOT NULL,   -- only a release later than this reopens it; empty if any event does
    level         TEXT NOT NULL,
    first_release TEXT NOT NULL,
    last_release  TEXT NOT NULL,
    title         TEXT NOT NULL,
    culprit       TEXT NOT NULL,
    type          TEXT NOT NULL,
    value         TEXT NOT NULL,
    user_hashes   BYTEA NOT NULL   -- the lowest 512, in order, of 8 bytes each
);
CREATE UNIQUE INDEX issues_by_fingerprint ON issues (project_id, fingerprint);
-- It has the table's order and what searches test, so that one for something rare reads little else.
CREATE INDEX issues_for_scans ON issues (project_id, merged_into, id, status, regressed, unhandled, assignee, service, words);
CREATE INDEX issues_by_last_seen ON issues (project_id, last_seen, id);
CREATE INDEX issues_by_first_seen ON issues (project_id, first_seen, id);
CREATE INDEX issues_by_events ON issues (project_id, events, id);
CREATE INDEX issues_by_users ON issues (project_id, users, id);

CREATE TABLE issue_activity (
    id         BIGINT PRIMARY KEY,
    issue_id   BIGINT NOT NULL REFERENCES issues (id) ON DELETE CASCADE,
    created_at BIGINT NOT NULL, -- in seconds
    kind       TEXT NOT NULL,
    actor      TEXT NOT NULL,
    text       TEXT NOT NULL
);
CREATE INDEX issue_activity_by_issue ON issue_activity (issue_id, id);

CREATE TABLE releases (
    project_id BIGINT NOT NULL,
    service    TEXT NOT NULL,
    name       TEXT NOT NULL,
    first_seen BIGINT NOT NULL,
    PRIMARY KEY (project_id, service, name)
);

-- How far each run of the loader has counted: all earlier batches, and this one up to a fingerprint.
CREATE TABLE issue_watermarks (
    epoch       BIGINT PRIMARY KEY,
    sequence    BIGINT NOT NULL,
    project_id  BIGINT NOT NULL,
    fingerprint TEXT NOT NULL
);
