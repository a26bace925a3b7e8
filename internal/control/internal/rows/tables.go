// Package rows holds the statements of the row store, most of which sqlc writes.
package rows

import "context"

// DeleteOfProject is written by hand, since sqlc cannot take the name of a table. That must be a constant.
func (q *Queries) DeleteOfProject(ctx context.Context, table string, project int64) error {
	_, err := q.db.ExecContext(ctx, "DELETE FROM "+table+" WHERE project_id = $1", project)
	return err
}
