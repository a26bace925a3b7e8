-- +goose Up
-- Money is in trillionths of a dollar.
CREATE TABLE llm_budgets (
    id         BIGINT PRIMARY KEY,
    project_id BIGINT NOT NULL REFERENCES projects (id),
    scope      TEXT NOT NULL,    -- project, key or customer
    key_id     BIGINT NOT NULL,  -- the first of a line of keys, or 0
    customer   TEXT NOT NULL,    -- empty for each on its own
    period     TEXT NOT NULL,    -- day, month or total
    amount     BIGINT NOT NULL,  -- the limit
    ledger     BIGINT NOT NULL,  -- new whenever the budget comes to cover other calls
    since_ns   BIGINT NOT NULL,  -- when the ledger began
    counted    BOOLEAN NOT NULL, -- the calls before then have been added up
    UNIQUE (project_id, scope, key_id, customer, period)
);

CREATE TABLE llm_accounts (
    ledger   BIGINT NOT NULL,
    ends_at  BIGINT NOT NULL, -- the period's end, or 0
    customer TEXT NOT NULL,   -- a hash of the name, if each has its own account
    earlier  BIGINT NOT NULL, -- spent before the ledger began
    spent    BIGINT NOT NULL,
    lease    BIGINT NOT NULL, -- how much more may have been spent since this was written
    slot     BIGINT NOT NULL, -- while there is a lease, where the file of balances says how much was
    dearest  BIGINT NOT NULL, -- of the recent calls that stated no limit of output
    PRIMARY KEY (ledger, ends_at, customer)
);

-- Keys that took the place of another.
CREATE TABLE key_successors (
    key_id   BIGINT PRIMARY KEY REFERENCES credentials (id),
    first_id BIGINT NOT NULL REFERENCES credentials (id)
);
