package schema

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/plimsoll/plimsoll/internal/event"
)

// View is a signal as users' own SQL sees it. It reads as the reader, and shows what its query's id opens.
type View struct {
	Name, About string
	Signal      event.Signal
	Columns     []ViewColumn

	// source is what follows FROM. It hides rows with PREWHERE: ClickHouse may run a user's condition before a WHERE,
	// and quotes the value that it fails on.
	source string
}

// ViewColumn is one column of a View. None is LowCardinality: ClickHouse runs a function on a whole dictionary,
// which projects share, and quotes the value that it fails on.
type ViewColumn struct {
	Name, Type string

	value string
}

const textMap = "Map(String, String)"

// Views returns all that users' own SQL can read.
func Views() []View {
	attributes := func(t *Table) ViewColumn { return ViewColumn{"attributes", textMap, t.quickAttributesSQL()} }
	resource := ViewColumn{Resource.Name, textMap, quickMapSQL(Resource.Name)}
	once := fmt.Sprintf("standing = %d AND id NOT IN (SELECT id %s)", Counts, RetractionsSQL(projectPolicy))
	return []View{
		eventView("logs", "Log records.", Logs, operatorPolicy, ViewColumn{"message", "String", MessageSQL}, attributes(Logs), resource),
		eventView("spans", "Spans. Events and links are JSON arrays, or empty.", Spans, operatorPolicy, shown(Version), attributes(Spans), resource,
			ViewColumn{Events.Name, "String", expandedEventsSQL()}, ViewColumn{Links.Name, "String", expandedLinksSQL()}),
		eventView("errors", "The events of issues. Those of one fingerprint are one issue.", Errors, operatorPolicy,
			shown(ErrorType), shown(ErrorValue), ViewColumn{Unhandled.Name, "Bool", Unhandled.Name}, attributes(Errors), resource),
		eventView("llm", "LLM calls, each once, with NULL for what is unknown.", Calls, operatorPolicy+" AND "+once, attributes(Calls), resource),
		bodiesView(),
		eventView("activity", "What the product did for its customers. Stages are in milliseconds.", Activity, operatorPolicy, shown(Message),
			ViewColumn{Stages.Name, "Map(String, Float64)", mapSQL(Stages.Name)}, ViewColumn{"context", textMap, quickMapSQL(OtherAttributes.Name)}),
		metricsView(),
	}
}

// parsedSQL is mapSQL in a quarter of the time, for JSON whose values are strings, truths and integers of 64 bits.
func parsedSQL(json string) string {
	return fmt.Sprintf("CAST(JSONExtractKeysAndValues(%s, 'String') AS %s)", json, textMap)
}

// quickMapSQL leaves to mapSQL the objects with a value that parsing would drop or spell anew.
func quickMapSQL(object string) string {
	return fmt.Sprintf(`if(match(%s, '":(null|[[{]|-?[0-9]+[.eE]|-?[0-9]{19})'), %s, %s)`, object, mapSQL(object), parsedSQL(object))
}

// quickAttributesSQL gives what attributeMapSQL does, which migrations have fixed, in a third of the time.
func (t *Table) quickAttributesSQL() string {
	var labels, typed []string
	for _, slot := range Slots {
		if slot.Class == LabelSlot {
			labels = append(labels, slot.Name)
		} else {
			typed = append(typed, fmt.Sprintf("slot = '%[1]s', toString(%[1]s)", slot.Name))
		}
	}
	parts := []string{
		mapSQL(OtherAttributes.Name),
		parsedSQL(fmt.Sprintf(`concat('{', replaceAll(concat(%s), '\n\n', ','), '}')`, strings.Join(labels, ", "))),
		fmt.Sprintf("mapApply((k, slot) -> (k, multiIf(%s, '')), %s)", strings.Join(typed, ", "), parsedSQL(Layout.Name)),
	}
	if t.Has(Traits) {
		parts = append(parts, parsedSQL(Traits.Name))
	}
	return "mapConcat(" + strings.Join(parts, ", ") + ")"
}

func shown(c Column) ViewColumn {
	column := ViewColumn{c.Name, c.Type, c.Name}
	switch {
	case c.IsBinary():
		column.Type, column.value = "String", HexSQL(c)
	case c.Type == dictionary:
		column.Type = "String"
	case c.Known != "":
		column.Type, column.value = "Nullable("+c.Type+")", fmt.Sprintf("if(%s, %s, NULL)", c.Known, c.Name)
	}
	return column
}

func eventView(name, about string, t *Table, condition string, more ...ViewColumn) View {
	columns := []ViewColumn{shown(Time)}
	for _, c := range t.Fields {
		columns = append(columns, shown(c))
	}
	return View{name, about, t.Signal, append(columns, more...), eventSource(t, condition)}
}

func eventSource(t *Table, condition string) string {
	return fmt.Sprintf("%s PREWHERE %s AND %s AND %s", t.Name, inWindow(t.Signal), inEnvironment, condition)
}

func bodiesView() View {
	return View{
		Name: "llm_content", About: "What was said in LLM calls, by their id. It is empty for a viewer.", Signal: event.Bodies,
		Columns: []ViewColumn{shown(Time), shown(Service), shown(CallID), shown(Dialect), shown(Request), shown(Response), {Cut.Name, "Bool", Cut.Name}},
		source:  fmt.Sprintf("%s PREWHERE %s AND %s", Bodies.Name, bodiesPolicy, inWindow(event.Bodies)),
	}
}

// namedColumn is a series' labels, under a name that no column has.
var namedColumn = ViewColumn{"named", textMap, "mapFromArrays(label_names, label_values)"}

func samplesSource() string {
	from, to := windowSQL(event.Metrics)
	return fmt.Sprintf("%s FINAL PREWHERE %s AND minute >= toStartOfHour(%[3]s) AND minute <= toStartOfHour(%[4]s) AND time >= %[3]s AND time < %[4]s",
		MetricSamples.Name, operatorPolicy, from, to)
}

// seriesSource has a row for each series and day, which names the last hour with a sample.
func seriesSource() string {
	from, to := windowSQL(event.Metrics)
	return fmt.Sprintf("%s PREWHERE %s AND minute >= toStartOfHour(%s) AND toDate(minute) <= toDate(%s) AND %s", MetricSeries.Name, operatorPolicy, from, to, inEnvironment)
}

func joinedMetrics(samples, series string) string {
	return samples + " AS samples\nJOIN " + series + " AS described USING (metric, series)"
}

func metricsView() View {
	return View{
		Name: "metrics", About: "Samples as they were sent. A delta is a change, and the value of a native histogram is its count.", Signal: event.Metrics,
		Columns: []ViewColumn{
			shown(SampleTime), shown(Service), shown(Environment), shown(MetricName), {SeriesLabels.Name, textMap, namedColumn.Name},
			shown(SampleValue), {"is_delta", "Bool", "delta != 0"}, shown(SeriesHash),
			// Samples are sorted by these, so only a filter on them reads less.
			{"name_crc32", MetricID.Type, MetricID.Name}, {"hour", Minute.Type, Minute.Name},
		},
		source: joinedMetrics(
			fmt.Sprintf("(SELECT metric, series, minute, time, value, delta FROM %s WHERE bits != %d)", samplesSource(), uint64(event.StaleBits)),
			fmt.Sprintf("(SELECT DISTINCT metric, series, name, service, environment, CAST(%s AS %s) AS %s FROM %s)", namedColumn.value, textMap, namedColumn.Name, seriesSource())),
	}
}

func (v View) selectSQL() string {
	// Two steps, since an alias would hide the column of its name from the other expressions.
	var values, names []string
	for i, c := range v.Columns {
		values = append(values, fmt.Sprintf("CAST(%s AS %s) AS column_%d", c.value, c.Type, i))
		names = append(names, fmt.Sprintf("column_%d AS %s", i, c.Name))
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT\n\t%s\nFROM %s)", strings.Join(names, ", "), strings.Join(values, ",\n\t"), v.source)
}

// Definition makes a view or a table, which is known to be from it by its Comment.
type Definition struct {
	Database, Name, Create, Comment string
	IsView                          bool
}

// Table returns database.name.
func (d Definition) Table() string { return d.Database + "." + d.Name }

func define(kind, database, name, body string) Definition {
	comment := fmt.Sprintf("%.8x", sha256.Sum256([]byte(body)))
	return Definition{database, name, fmt.Sprintf("CREATE OR REPLACE %s %s.%s %s COMMENT '%s'", kind, database, name, body, comment), comment, kind == "VIEW"}
}

func (v View) definedAs(database, name, definer string) Definition {
	return define("VIEW", database, name, fmt.Sprintf("DEFINER = %s SQL SECURITY DEFINER AS (%s)", quoteName(definer), v.selectSQL()))
}

// PlainViews are Views on a server that is in no cluster. They read as definer.
func PlainViews(database, definer string) (all []Definition) {
	for _, view := range Views() {
		all = append(all, view.definedAs(database, view.Name, definer))
	}
	return all
}

const consoleName = "console"

// ConsoleRole runs users' own SQL. It has no right to a table, since a row policy does not hold against every table function.
func ConsoleRole(database string) Role {
	role := Role{Name: consoleName}
	for _, view := range Views() {
		role.Grants = append(role.Grants, "SELECT ON "+database+"."+view.Name)
	}
	return role
}

// DefinerRole is what the migrator needs besides its own role to make Views.
func DefinerRole(reader string) Role {
	return Role{Grants: []string{"SET DEFINER ON " + quoteName(reader)}}
}

// ViewLock is what Views show to one query.
type ViewLock struct {
	Lock
	Windows []Window // a view whose signal has none is empty
	// OnlyEnvironment, if set, hides the others.
	OnlyEnvironment string
}

// Window is the times of a signal that are shown. From is inclusive and To exclusive.
type Window struct {
	Signal   event.Signal
	From, To time.Time
}

// QueryIDPrefix adds to that of the Lock signal@from-to: for each window, in nanoseconds, and environment@name: in hexadecimal.
func (l ViewLock) QueryIDPrefix() string {
	prefix := l.Lock.QueryIDPrefix()
	for _, w := range l.Windows {
		prefix += fmt.Sprintf("%d@%d-%d:", w.Signal, w.From.UnixNano(), w.To.UnixNano())
	}
	return prefix + fmt.Sprintf("environment@%X:", l.OnlyEnvironment)
}

const inEnvironment = `(position(initialQueryID(), ':environment@:') > 0 OR environment = unhex(extract(initialQueryID(), ':environment@([0-9A-F]*):')))`

// windowSQL gives the ends of a signal's Window. If the query's id has none, they are equal.
func windowSQL(signal event.Signal) (from, to string) {
	const end = `fromUnixTimestamp64Nano(toInt64OrZero(extract(initialQueryID(), ':%d@%s:')), 'UTC')`
	return fmt.Sprintf(end, signal, "([0-9]+)-[0-9]+"), fmt.Sprintf(end, signal, "[0-9]+-([0-9]+)")
}

func inWindow(signal event.Signal) string {
	from, to := windowSQL(signal)
	return fmt.Sprintf("minute >= toStartOfMinute(%[1]s) AND minute <= toStartOfMinute(%[2]s) AND time >= %[1]s AND time < %[2]s", from, to)
}
