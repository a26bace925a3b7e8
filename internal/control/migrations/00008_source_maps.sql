-- +goose Up
-- Pieces of an upload that has not been assembled yet.
CREATE TABLE source_chunks (
    uploader        BYTEA NOT NULL, -- SHA-256 of the token, so that nobody can assemble another's chunks
    checksum        TEXT NOT NULL,  -- SHA-1 of data, in hex
    organisation_id BIGINT NOT NULL REFERENCES organisations (id),
    size            BIGINT NOT NULL,
    created_at      BIGINT NOT NULL,
    data            BYTEA NOT NULL,
    PRIMARY KEY (uploader, checksum)
);

CREATE TABLE source_bundles (
    id           BIGINT PRIMARY KEY,
    project_id   BIGINT NOT NULL REFERENCES projects (id),
    checksum     TEXT NOT NULL,
    release_name TEXT NOT NULL,
    dist         TEXT NOT NULL,
    scripts      BIGINT NOT NULL,
    size         BIGINT NOT NULL, -- of its files as stored, shared or not
    author       TEXT NOT NULL,
    turn         BIGINT NOT NULL, -- orders the uploads; a bundle that is sent again takes a new one
    uploaded_at  BIGINT NOT NULL,
    UNIQUE (project_id, checksum, release_name, dist)
);

-- A built file that has a map.
CREATE TABLE source_scripts (
    bundle_id  BIGINT NOT NULL REFERENCES source_bundles (id) ON DELETE CASCADE,
    project_id BIGINT NOT NULL,
    url        TEXT NOT NULL,
    debug_id   TEXT NOT NULL,
    code       TEXT NOT NULL, -- a digest in source_files; empty if only the map was sent
    map        TEXT NOT NULL, -- a digest in source_files
    PRIMARY KEY (bundle_id, url)
);
CREATE INDEX source_scripts_by_debug_id ON source_scripts (project_id, debug_id);
CREATE INDEX source_scripts_by_code ON source_scripts (project_id, code);
CREATE INDEX source_scripts_by_map ON source_scripts (project_id, map);

-- Builds share most of their files, so each is kept once for a project.
CREATE TABLE source_files (
    project_id BIGINT NOT NULL REFERENCES projects (id),
    digest     TEXT NOT NULL, -- SHA-256 of the text, in hex
    size       BIGINT NOT NULL,
    data       BYTEA NOT NULL, -- zstd
    PRIMARY KEY (project_id, digest)
);
