-- +goose Up
-- The start of the day, in seconds, on which a release's latest event arrived.
ALTER TABLE releases ADD COLUMN last_day BIGINT NOT NULL DEFAULT 0;
UPDATE releases SET last_day = (SELECT coalesce(max(last_seen), 0) / 1000000000 FROM issues WHERE issues.project_id = releases.project_id);

-- The days that were deleted before their time, to keep a share of the disk free.
CREATE TABLE early_deletions (
    day        BIGINT PRIMARY KEY, -- its start
    row_count  BIGINT NOT NULL,
    bytes      BIGINT NOT NULL,
    deleted_at BIGINT NOT NULL
);
