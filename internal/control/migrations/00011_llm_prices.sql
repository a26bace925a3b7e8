-- +goose Up
CREATE TABLE price_overrides (
    id         BIGINT PRIMARY KEY,
    project_id BIGINT NOT NULL REFERENCES projects (id),
    provider   TEXT NOT NULL,   -- empty for any
    model      TEXT NOT NULL,
    starts_at  BIGINT NOT NULL, -- 0 for always
    rates      TEXT NOT NULL,   -- JSON
    author     TEXT NOT NULL,
    updated_at BIGINT NOT NULL
);

CREATE TABLE repricings (
    id          BIGINT PRIMARY KEY,
    project_id  BIGINT NOT NULL REFERENCES projects (id),
    from_nanos  BIGINT NOT NULL,
    to_nanos    BIGINT NOT NULL,
    model       TEXT NOT NULL,  -- empty for all
    progress    TEXT NOT NULL,  -- JSON
    author      TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    finished_at BIGINT NOT NULL -- 0 until then
);
