-- +goose Up
CREATE TABLE llm_providers (
    project_id BIGINT NOT NULL REFERENCES projects (id),
    name       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    base_url   TEXT NOT NULL,
    sealed_key TEXT NOT NULL, -- encrypted, in base64; empty for none
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (project_id, name)
);

ALTER TABLE credentials ADD COLUMN spends_llm BOOLEAN NOT NULL DEFAULT FALSE;
-- The first credential of all is the key of the first start.
UPDATE credentials SET spends_llm = TRUE WHERE kind = 'key' AND (id = 1 OR preset);
