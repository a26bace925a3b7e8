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
    counted = excluded.counted OR llm_budgets.counted AND llm_budgets.ledger = excluded.ledger;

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

-- name: ReviseBudget :exec
UPDATE llm_budgets SET revision = $2 WHERE ledger = $1;

-- name: IsLedgerCounted :one
SELECT EXISTS (SELECT 1 FROM llm_budgets WHERE ledger = $1 AND counted);

-- The three queries that take the runs which are down run only in PostgreSQL.

-- name: NodeAccounts :many
SELECT sqlc.embed(a), EXISTS (SELECT 1 FROM nodes n WHERE n.id = a.node AND n.state = 'running' AND n.run <> ALL (CAST(CAST(sqlc.arg(down) AS TEXT) AS BIGINT[]))) AS live
FROM llm_node_accounts a WHERE a.ledger = sqlc.arg(ledger) AND a.ends_at = sqlc.arg(ends_at) AND a.customer = sqlc.arg(customer);

-- name: OpenNodeAccounts :many
SELECT * FROM llm_node_accounts WHERE node = $1 AND (held > 0 OR wanted_at > 0);

-- name: WantedAccounts :many
SELECT a.ledger, a.ends_at, a.customer FROM llm_node_accounts a WHERE a.wanted_at > 0 AND a.node <> sqlc.arg(node)
    AND EXISTS (SELECT 1 FROM nodes n WHERE n.id = a.node AND n.state = 'running' AND n.run <> ALL (CAST(CAST(sqlc.arg(down) AS TEXT) AS BIGINT[])));

-- name: MostSpentOnAllNodes :one
SELECT CAST(least(coalesce(max(total), 0), 9000000000000000000) AS BIGINT) FROM (
    SELECT sum(spent) AS total FROM (
        SELECT c.customer, c.earlier + c.spent AS spent FROM llm_accounts c WHERE c.ledger = sqlc.arg(ledger) AND c.ends_at = sqlc.arg(ends_at)
        UNION ALL
        SELECT a.customer, a.spent + CASE WHEN EXISTS (SELECT 1 FROM nodes n WHERE n.id = a.node AND n.state = 'running' AND n.run <> ALL (CAST(CAST(sqlc.arg(down) AS TEXT) AS BIGINT[]))) THEN 0 ELSE a.lease END
        FROM llm_node_accounts a WHERE a.ledger = sqlc.arg(ledger) AND a.ends_at = sqlc.arg(ends_at)
    ) parts GROUP BY customer
) totals;

-- name: SaveNodeAccount :exec
INSERT INTO llm_node_accounts (ledger, ends_at, customer, node, spent, lease, slot, dearest, held, wanted_at)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
ON CONFLICT (ledger, ends_at, customer, node) DO UPDATE SET
    spent = excluded.spent, lease = excluded.lease, slot = excluded.slot, dearest = excluded.dearest, held = excluded.held, wanted_at = excluded.wanted_at;

-- name: AnyNodeAccount :one
SELECT EXISTS (SELECT 1 FROM llm_node_accounts);

-- name: MergeNodeAccounts :exec
INSERT INTO llm_accounts (ledger, ends_at, customer, earlier, spent, lease, slot, dearest)
SELECT ledger, ends_at, customer, 0, sum(spent + lease), 0, 0, max(dearest) FROM llm_node_accounts WHERE TRUE GROUP BY ledger, ends_at, customer
ON CONFLICT (ledger, ends_at, customer) DO UPDATE SET spent = llm_accounts.spent + excluded.spent, dearest = excluded.dearest;

-- name: DeleteNodeAccounts :exec
DELETE FROM llm_node_accounts;

-- name: PruneNodeAccounts :exec
DELETE FROM llm_node_accounts WHERE ends_at > 0 AND ends_at < $1 OR ledger NOT IN (SELECT ledger FROM llm_budgets);
