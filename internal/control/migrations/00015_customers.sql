-- +goose Up
-- One row.
CREATE TABLE customer_portal (
    id          BIGINT PRIMARY KEY,
    salt        TEXT NOT NULL,  -- of the keys that sign customers' tokens and seal their stream ids
    stream_head BIGINT NOT NULL -- the stream id of the last event that the incidents have counted
);

CREATE TABLE customer_debug_modes (
    project_id  BIGINT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    environment TEXT NOT NULL,
    customer    TEXT NOT NULL,
    ends_at     BIGINT NOT NULL,
    PRIMARY KEY (project_id, environment, customer)
);

-- Times in this table and the next are nanoseconds, as those of events are.
CREATE TABLE customer_incidents (
    project_id   BIGINT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    environment  TEXT NOT NULL,
    customer     TEXT NOT NULL,
    type         TEXT NOT NULL,
    service      TEXT NOT NULL,   -- of the first failure, as is the category
    category     TEXT NOT NULL,
    failed_at    BIGINT NOT NULL, -- the latest
    succeeded_at BIGINT NOT NULL, -- the latest
    recovered_at BIGINT NOT NULL, -- 0 while it lasts
    hold         BIGINT NOT NULL, -- how long it must go without a failure to recover
    PRIMARY KEY (project_id, environment, customer, type)
);

CREATE TABLE customer_notifications (
    project_id  BIGINT NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
    environment TEXT NOT NULL,
    customer    TEXT NOT NULL,
    number      BIGINT NOT NULL, -- counted for each customer, so that it says nothing of the others
    id          BIGINT NOT NULL UNIQUE,
    kind        TEXT NOT NULL,   -- incident or recovery
    happened_at BIGINT NOT NULL,
    type        TEXT NOT NULL,
    service     TEXT NOT NULL,
    category    TEXT NOT NULL,
    PRIMARY KEY (project_id, environment, customer, number)
);
CREATE INDEX customer_notifications_by_age ON customer_notifications (project_id, happened_at);

-- Rows are never changed. A notification's state is that of its last.
CREATE TABLE customer_notification_events (
    notification_id BIGINT NOT NULL REFERENCES customer_notifications (id) ON DELETE CASCADE,
    position        BIGINT NOT NULL,
    state           TEXT NOT NULL, -- created, seen or dismissed
    created_at      BIGINT NOT NULL,
    PRIMARY KEY (notification_id, position)
);
