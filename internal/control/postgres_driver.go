package control

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// ErrAway says that PostgreSQL is down, starting or out of reach. It passes by itself.
var ErrAway = errors.New("PostgreSQL cannot be reached")

func markAway(err error) error {
	var away bool
	if refusal, answered := errors.AsType[*pgconn.PgError](err); answered {
		// A broken connection, a shutdown or a start, too many connections, or a standby that has yet to be promoted.
		away = strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57P") || refusal.Code == "53300" || refusal.Code == "25006"
	} else {
		_, unconnected := errors.AsType[*pgconn.ConnectError](err)
		_, broken := errors.AsType[*net.OpError](err)
		away = unconnected || broken || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
	}
	if !away || errors.Is(err, ErrAway) || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrAway, err)
}

// connector makes connections that take any text, as SQLite does, and that say when PostgreSQL is away.
type connector struct{ driver.Connector }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	made, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, markAway(err)
	}
	return connection{made.(*stdlib.Conn)}, nil
}

type connection struct{ *stdlib.Conn }

func (connection) CheckNamedValue(argument *driver.NamedValue) (err error) {
	argument.Value, err = driver.DefaultParameterConverter.ConvertValue(argument.Value)
	switch value := argument.Value.(type) {
	case string:
		argument.Value = escapeText(value)
	case []byte:
		if value == nil { // no column takes NULL
			argument.Value = []byte{}
		}
	}
	return err
}

func (c connection) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.BeginTx(ctx, options)
	return tx, markAway(err)
}

func (c connection) ExecContext(ctx context.Context, query string, arguments []driver.NamedValue) (driver.Result, error) {
	result, err := c.Conn.ExecContext(ctx, query, arguments)
	return result, markAway(err)
}

// A longer statement has a list written out, and would only fill the memory of prepared ones.
const longestPrepared = 2000

func (c connection) QueryContext(ctx context.Context, query string, arguments []driver.NamedValue) (driver.Rows, error) {
	if len(query) > longestPrepared {
		arguments = slices.Insert(arguments, 0, driver.NamedValue{Value: pgx.QueryExecModeDescribeExec})
	}
	found, err := c.Conn.QueryContext(ctx, query, arguments)
	if err != nil {
		return nil, markAway(err)
	}
	return unescaping{found.(*stdlib.Rows)}, nil
}

type unescaping struct{ *stdlib.Rows }

func (u unescaping) Next(values []driver.Value) error {
	if err := u.Rows.Next(values); err != nil {
		return markAway(err)
	}
	for i, value := range values {
		if text, isText := value.(string); isText {
			values[i] = unescapeText(text)
		}
	}
	return nil
}

// PostgreSQL's text holds neither NUL nor broken UTF-8, and events bring both. Each such byte, and the escape itself,
// is stored as the escape and two hexadecimal digits.
const escape = "\x01"

func escapeText(text string) string {
	if utf8.ValidString(text) && !strings.ContainsAny(text, "\x00"+escape) {
		return text
	}
	var escaped []byte
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r <= 1 || r == utf8.RuneError && size == 1 {
			escaped = fmt.Appendf(escaped, "%s%02x", escape, text[0])
		} else {
			escaped = append(escaped, text[:size]...)
		}
		text = text[size:]
	}
	return string(escaped)
}

func unescapeText(text string) string {
	if !strings.Contains(text, escape) {
		return text
	}
	pieces := strings.Split(text, escape)
	for i := 1; i < len(pieces); i++ {
		if code, err := strconv.ParseUint(pieces[i][:min(2, len(pieces[i]))], 16, 8); err == nil && len(pieces[i]) >= 2 {
			pieces[i] = string([]byte{byte(code)}) + pieces[i][2:]
		}
	}
	return strings.Join(pieces, "")
}
