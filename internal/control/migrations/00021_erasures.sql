-- +goose Up
-- No key refers to projects or jobs: a receipt outlives both.
CREATE TABLE erasures (
    id              BIGINT PRIMARY KEY, -- its job's
    organisation_id BIGINT NOT NULL,
    project_id      BIGINT NOT NULL,
    kind            TEXT NOT NULL,   -- search, customer or project
    signal          TEXT NOT NULL,
    from_nanos      BIGINT NOT NULL,
    to_nanos        BIGINT NOT NULL,
    subject         TEXT NOT NULL,   -- the search or the customer as JSON; empty once it is no longer needed
    author          TEXT NOT NULL,
    ordered_at      BIGINT NOT NULL,
    receipt         TEXT NOT NULL    -- JSON; empty until it is done
);

CREATE INDEX erasures_by_organisation ON erasures (organisation_id, id);

-- The errors that an erasure is deleting, until they have been taken off their issues.
CREATE TABLE erased_errors (
    project_id  BIGINT NOT NULL,
    erasure_id  BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    events      BIGINT NOT NULL,
    PRIMARY KEY (erasure_id, fingerprint)
);

-- The Kafka records whose logs were erased, which a replay passes over.
CREATE TABLE erased_places (
    project_id BIGINT NOT NULL,
    topic      BIGINT NOT NULL,
    page       BIGINT NOT NULL, -- a place, divided by 4,096
    bits       BYTEA NOT NULL,  -- one for each place of the page, from the lowest of the first byte
    PRIMARY KEY (project_id, topic, page)
);
