package clickhouse

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"
)

// Statement is SQL and the values bound into it.
type Statement struct {
	Name       string // what it is for; it leads the query's id
	SQL        string
	Parameters Parameters
	// MaxRowsRead, if set, makes it fail with ErrTooManyRows as soon as it is known to need more.
	MaxRowsRead int

	// Everywhere has a Writer ask every shard that the batch could have gone to, and not only its own.
	Everywhere bool

	// With, if set, is sent along as a table of the name of its own.
	With *Block

	named              []proto.Parameter // those that users name, as the server takes them
	withoutProjections bool
}

// Parameters collects the values of a statement. Each method returns the placeholder to put in the SQL.
type Parameters []string

// Text binds a String.
func (p *Parameters) Text(value string) string { return p.bind("String", escape(value)) }

// Int binds an Int64.
func (p *Parameters) Int(value int64) string { return p.bind("Int64", strconv.FormatInt(value, 10)) }

// Uint binds a UInt64.
func (p *Parameters) Uint(value uint64) string {
	return p.bind("UInt64", strconv.FormatUint(value, 10))
}

// Float binds a Float64 by its bits, since ClickHouse may read decimal text as a neighbouring number.
func (p *Parameters) Float(value float64) string {
	return "reinterpretAsFloat64(" + p.Uint(math.Float64bits(value)) + ")"
}

// Number binds decimal digits as the given numeric type.
func (p *Parameters) Number(sqlType, digits string) string { return p.bind(sqlType, escape(digits)) }

// Time binds nanoseconds since the epoch, not before it, as a DateTime64.
func (p *Parameters) Time(nanos int64) string {
	return p.bind("DateTime64(9,'UTC')", time.Unix(0, nanos).UTC().Format("2006-01-02 15:04:05.000000000"))
}

// Second binds seconds since the epoch as a DateTime.
func (p *Parameters) Second(seconds int64) string {
	return p.bind("DateTime('UTC')", time.Unix(seconds, 0).UTC().Format(time.DateTime))
}

// Texts binds an Array(String).
func (p *Parameters) Texts(values []string) string { return p.bind("Array(String)", textList(values)) }

func textList(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return "[" + strings.Join(quoted, ",") + "]"
}

// Ints binds an Array(Int64).
func (p *Parameters) Ints(values []int64) string { return p.bind("Array(Int64)", list(values)) }

// Seconds binds seconds since the epoch as an Array(DateTime).
func (p *Parameters) Seconds(values []int64) string {
	return p.bind("Array(DateTime('UTC'))", list(values))
}

func list(values []int64) string { return strings.ReplaceAll(fmt.Sprint(values), " ", ",") }

// bind gives equal values one name, so that ClickHouse sees equal expressions as equal.
func (p *Parameters) bind(sqlType, value string) string {
	index := slices.Index(*p, value)
	if index < 0 {
		index, *p = len(*p), append(*p, value)
	}
	return "{p" + strconv.Itoa(index) + ":" + sqlType + "}"
}

func escape(text string) string {
	var escaped strings.Builder
	for _, c := range []byte(text) {
		if c < ' ' || c == '\\' || c == '\'' {
			fmt.Fprintf(&escaped, `\x%02x`, c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

func quote(text string) string { return "'" + escape(text) + "'" }

// uniqueID names one run of the statement.
func (s Statement) uniqueID() string { return s.Name + "-" + rand.Text()[:10] }

// query prepares the statement for the driver. visit, if not nil, sees each row of the result.
func (s Statement) query(id string, visit func(Row) error) ch.Query {
	query := ch.Query{QueryID: id, Body: s.SQL, Parameters: slices.Clone(s.named)}
	for i, value := range s.Parameters {
		// The server unquotes a parameter, and then reads what is left in its type's escaped form.
		query.Parameters = append(query.Parameters, proto.Parameter{Key: "p" + strconv.Itoa(i), Value: quote(value)})
	}
	if s.With != nil {
		query.ExternalTable, query.ExternalData = s.With.table.Name, s.With.input()
	}
	if visit == nil {
		return query
	}
	var columns proto.Results
	query.Result = columns.Auto()
	query.Settings = []ch.Setting{{Key: "low_cardinality_allow_in_native_format", Value: "0"}}
	if s.MaxRowsRead > 0 {
		query.Settings = append(query.Settings, ch.SettingInt("max_rows_to_read", s.MaxRowsRead))
	}
	if s.withoutProjections {
		query.Settings = append(query.Settings, ch.SettingInt("optimize_use_projections", 0))
	}
	query.OnResult = func(_ context.Context, block proto.Block) error {
		for i := range block.Rows {
			if err := visit(Row{columns, i}); err != nil {
				return err
			}
		}
		return nil
	}
	return query
}
