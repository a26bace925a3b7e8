-- name: Budgets :many
SELECT * FROM llm_budgets ORDER BY id;

-- name: SaveBudget :exec
INSERT INTO llm_budgets (id, project_id, scope, key_id, customer, period, amount, ledger, since_ns, counted)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (id) DO UPDATE SET
    scope = excluded.scope,
    key_id = excluded.key_id,
    customer = excluded.customer,
    period = excluded.period,
    amount = excluded.amount,
    ledger = excluded.ledger,
    since_ns = excluded.since_ns,
    counted = excluded.counted;

-- name: MarkLedgerCounted :exec
UPDATE llm_budgets SET counted = TRUE WHERE ledger = $1;

-- name: DeleteBudget :exec
DELETE FROM llm_budgets WHERE id = $1;

-- name: Account :one
SELECT * FROM llm_accounts WHERE ledger = $1 AND ends_at = $2 AND customer = $3;

-- name: LeasedAccounts :many
SELECT * FROM llm_accounts WHERE lease > 0;

-- name: MostSpent :one
SELECT CAST(coalesce(max(earlier + spent), 0) AS BIGINT) FROM llm_accounts WHERE ledger = $1 AND ends_at = $2;

-- name: SaveAccount :exec
INSERT INTO llm_accounts (ledger, ends_at, customer, earlier, spent, lease, slot, dearest)
VALUES ($1, $2, $3, 0, $4, $5, $6, $7)
ON CONFLICT (ledger, ends_at, customer) DO UPDATE SET
    spent = excluded.spent,
    lease = excluded.lease,
    slot = excluded.slot,
    dearest = excluded.dearest;

-- name: SaveEarlierSpend :exec
INSERT INTO llm_accounts (ledger, ends_at, customer, earlier, spent, lease, slot, dearest)
VALUES ($1, $2, $3, $4, 0, 0, 0, 0)
ON CONFLICT (ledger, ends_at, customer) DO UPDATE SET earlier = excluded.earlier;

-- name: PruneAccounts :exec
DELETE FROM llm_accounts WHERE ends_at > 0 AND ends_at < $1 OR ledger NOT IN (SELECT ledger FROM llm_budgets);
