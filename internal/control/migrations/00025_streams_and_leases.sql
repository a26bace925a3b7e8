-- +goose Up
-- Nodes keep incidents in memory, and these say what they must read again.
ALTER TABLE customer_portal ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;   -- grows with each change to incidents
ALTER TABLE customer_portal ADD COLUMN deleted_in BIGINT NOT NULL DEFAULT 0; -- the last revision that deleted any
ALTER TABLE customer_incidents ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;

-- The last stream id that a node was given.
ALTER TABLE customer_portal ADD COLUMN reserved BIGINT NOT NULL DEFAULT 0;

-- The stretches of customers' streams that do not hold the events with those stream ids.
CREATE TABLE stream_detours (
    last_id  BIGINT PRIMARY KEY,
    first_id BIGINT NOT NULL,
    shift    BIGINT NOT NULL, -- it holds the events whose ids are lower by this much, or with 0 none
    batch    BIGINT NOT NULL, -- that has these ids and is still being loaded, or 0
    made_at  BIGINT NOT NULL
);
CREATE INDEX stream_detours_by_batch ON stream_detours (batch) WHERE batch <> 0;

-- What each node has spent of an account, beside the account's own spent.
CREATE TABLE llm_node_accounts (
    ledger    BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL,
    customer  TEXT NOT NULL,
    node      TEXT NOT NULL,
    spent     BIGINT NOT NULL,
    lease     BIGINT NOT NULL,
    slot      BIGINT NOT NULL,
    dearest   BIGINT NOT NULL,
    held      BIGINT NOT NULL, -- beyond spent, for the worst cases of its calls; never less than the lease
    wanted_at BIGINT NOT NULL, -- since when, in nanoseconds, a call there has waited for more, or 0
    PRIMARY KEY (ledger, ends_at, customer, node)
);
CREATE INDEX llm_node_accounts_wanted ON llm_node_accounts (wanted_at) WHERE wanted_at > 0;

-- Changes whenever the budget does, or what was spent earlier under it.
ALTER TABLE llm_budgets ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
