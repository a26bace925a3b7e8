-- +goose Up
CREATE TABLE migration_checksums (
    version BIGINT PRIMARY KEY,
    sha256  TEXT NOT NULL
);

-- Ids come from here, so that none is used twice and they commit in order.
CREATE TABLE counters (
    name    TEXT PRIMARY KEY,
    last_id BIGINT NOT NULL
);

-- Times are seconds since the Unix epoch.
CREATE TABLE organisations (
    id         BIGINT PRIMARY KEY,
    name       TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE projects (
    id                      BIGINT PRIMARY KEY,
    organisation_id         BIGINT NOT NULL REFERENCES organisations (id),
    name                    TEXT NOT NULL,
    created_at              BIGINT NOT NULL,
    logs_days               BIGINT NOT NULL,
    ingest_bytes_per_second BIGINT NOT NULL,
    spool_share_percent     BIGINT NOT NULL,
    concurrent_reads        BIGINT NOT NULL,
    reads_per_minute        BIGINT NOT NULL
);

-- Ingest keys and API tokens share a table, so that no secret can be both.
CREATE TABLE credentials (
    id              BIGINT PRIMARY KEY,
    organisation_id BIGINT NOT NULL REFERENCES organisations (id),
    project_id      BIGINT NOT NULL, -- 0 for the whole organisation
    kind            TEXT NOT NULL,   -- key or token
    name            TEXT NOT NULL,
    sha256          BYTEA NOT NULL UNIQUE,
    role            TEXT NOT NULL,   -- empty for a key
    services        TEXT NOT NULL,   -- a JSON array, or null for all
    preset          BOOLEAN NOT NULL,
    state           TEXT NOT NULL,   -- active, revoked, or replaced by a later preset
    created_at      BIGINT NOT NULL
);
CREATE INDEX credentials_by_state ON credentials (state, project_id);

CREATE TABLE intake_counts (
    project_id BIGINT NOT NULL,
    day        TEXT NOT NULL,   -- YYYY-MM-DD in UTC
    key_id     BIGINT NOT NULL, -- 0 for records refused after they were spooled
    signal     TEXT NOT NULL,
    reason     TEXT NOT NULL,   -- empty for accepted records
    records    BIGINT NOT NULL,
    bytes      BIGINT NOT NULL,
    example    TEXT NOT NULL,
    last_at    BIGINT NOT NULL,
    PRIMARY KEY (project_id, day, key_id, signal, reason)
);
