package control

import (
	"context"
	"database/sql"
)

// preparing is a transaction that parses each statement once, however often it runs. Parsing costs more than a write.
type preparing struct {
	*sql.Tx
	statements map[string]*sql.Stmt // closed along with the transaction
}

func (p preparing) statement(ctx context.Context, query string) (_ *sql.Stmt, err error) {
	if p.statements[query] == nil {
		p.statements[query], err = p.PrepareContext(ctx, query)
	}
	return p.statements[query], err
}

// ExecContext implements rows.DBTX.
func (p preparing) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

// QueryRowContext implements rows.DBTX.
func (p preparing) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return p.Tx.QueryRowContext(ctx, query, args...) // only this can make a row that holds the error
	}
	return statement.QueryRowContext(ctx, args...)
}
