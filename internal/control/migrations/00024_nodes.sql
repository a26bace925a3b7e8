-- +goose Up
-- The servers that share a row store in PostgreSQL.
CREATE TABLE nodes (
    id        TEXT PRIMARY KEY,
    name      TEXT NOT NULL,
    url       TEXT NOT NULL,
    version   TEXT NOT NULL,
    key_check TEXT NOT NULL, -- the public key that derives from its secret key
    embedded  BOOLEAN NOT NULL,
    state     TEXT NOT NULL,
    run       BIGINT NOT NULL, -- numbers the starts of all nodes
    term      BIGINT NOT NULL, -- the last in which it led
    seen_at   BIGINT NOT NULL -- in milliseconds, by the database's clock
);

-- The migrations after which earlier builds can still use the row store.
CREATE TABLE additive_migrations (
    version BIGINT PRIMARY KEY
);

-- What a lone server keeps in its data folder, and nodes must agree on.
CREATE TABLE shared_files (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
