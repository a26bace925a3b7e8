package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Lock is what the row policy lets one read see. It travels in the query's id, which no SQL can change.
type Lock struct {
	Project  event.ProjectID
	Services []string // nil for all
	// Customer confines the read to that customer's activity in Environment, and closes every internal signal.
	Customer, Environment string
	// Bodies opens what was said in LLM calls, for those of Services that are in BodyServices, or for all if that is nil.
	Bodies       bool
	BodyServices []string
}

// QueryIDPrefix returns project:services:customer: where services and the customer are in hexadecimal, or * for all.
// A customer is followed by a dot and the environment. If bodies are open, bodies=services: follows.
func (l Lock) QueryIDPrefix() string {
	customer := "*"
	if l.Customer != "" {
		customer = fmt.Sprintf("%X.%X", l.Customer, l.Environment)
	}
	prefix := fmt.Sprintf("%d:%s:%s:", l.Project, spellServices(l.Services), customer)
	if l.Bodies {
		prefix += "bodies=" + spellServices(l.BodyServices) + ":"
	}
	return prefix
}

func spellServices(services []string) string {
	if services == nil {
		return "*"
	}
	list := ","
	for _, service := range services {
		list += fmt.Sprintf("%X,", service)
	}
	return list
}

const (
	// projectPolicy opens what says nothing of a service. An id that it cannot read names the project -1, which has no rows.
	projectPolicy = `project = ifNull(toInt64OrNull(extract(initialQueryID(), '^([0-9]{1,10}):[*,0-9A-F]+:[*]:')), -1)`
	servicePolicy = `(match(initialQueryID(), '^[0-9]+:[*]:')` +
		` OR position(extract(initialQueryID(), '^[0-9]+:([,0-9A-F]+):'), concat(',', hex(service), ',')) > 0)`
	// operatorPolicy opens an internal signal.
	operatorPolicy = projectPolicy + ` AND ` + servicePolicy
	// activityPolicy is the only one that opens anything to a customer.
	activityPolicy = `project = ifNull(toInt64OrNull(extract(initialQueryID(), '^([0-9]{1,10}):[*,0-9A-F]+:(?:[*]|[0-9A-F]+[.][0-9A-F]*):')), -1)` +
		` AND ` + servicePolicy + ` AND (match(initialQueryID(), '^[^:]+:[^:]+:[*]:')` +
		` OR customer = unhex(extract(initialQueryID(), '^[^:]+:[^:]+:([0-9A-F]+)[.]'))` +
		` AND environment = unhex(extract(initialQueryID(), '^[^:]+:[^:]+:[0-9A-F]+[.]([0-9A-F]*):')))`
	// bodiesPolicy needs more than operatorPolicy, which lets viewers in.
	bodiesPolicy = operatorPolicy + ` AND (match(initialQueryID(), '^[0-9]+:[^:]+:[*]:bodies=[*]:')` +
		` OR position(extract(initialQueryID(), '^[0-9]+:[^:]+:[*]:bodies=([,0-9A-F]+):'), concat(',', hex(service), ',')) > 0)`
)

// guarded is a table, and what the accounts may see of it.
type guarded struct {
	table  *Table
	policy string
	// loading is the columns that the writer needs to load rows once, and to roll them up.
	loading []Column
}

func guardedTables() []guarded {
	placed := []Column{Minute, Time, Batch, Position}
	return []guarded{
		{Logs, operatorPolicy, placed},
		{Spans, operatorPolicy, slices.Concat(placed, RollupKeys, []Column{Project, RetentionClass, SpanTraceID, SpanIDs, OwnSpanID, Site, Kind, Failure, Duration})},
		{Errors, operatorPolicy, slices.Concat(Tallied, []Column{Minute, Batch, Position, EventID})},
		{TraceMinutes, projectPolicy, []Column{Minute}},
		{SpanRollups, operatorPolicy, slices.Concat(RollupKeys, []Column{Project, RetentionClass, Resolution, Minute, Loaded})},
		{Calls, operatorPolicy, slices.Concat(Compared, []Column{Minute, Batch, Position})},
		{Bodies, bodiesPolicy, slices.Concat(placed, []Column{Project, CallID, Digest})},
		{Activity, activityPolicy, slices.Concat(placed, []Column{StreamID, Project, ActivityID})},
		{ActivityFeed, activityPolicy, slices.Concat(placed, []Column{Project})},
		{ActivityRollups, activityPolicy, []Column{Project, RetentionClass, Customer, Environment, Resolution, Minute, Service, Loaded}},
		{ActivityIDs, projectPolicy, []Column{HashHigh, HashLow}},
		{MetricSamples, operatorPolicy, []Column{Project, Minute, Millisecond}},
		{MetricSeries, operatorPolicy, []Column{Minute}},
		{MetricMetadata, projectPolicy, []Column{Minute}},
	}
}

// Role is what one of Plimsoll's ClickHouse accounts may do.
type Role struct {
	Name       string
	Grants     []string          // each as it follows GRANT
	RowFilters map[string]string // by database.table
}

// ReaderRole may only select events, and only those that its query's Lock opens.
func ReaderRole(database string) Role {
	role := Role{Name: "reader", RowFilters: map[string]string{}}
	for _, g := range guardedTables() {
		name := database + "." + g.table.Name
		role.Grants = append(role.Grants, "SELECT ON "+name)
		role.RowFilters[name] = g.policy
	}
	return role
}

// WriterRole may insert, and see which rows exist and what their rollups and issues hold, but no log message, attribute, stack or body.
func WriterRole(database string) Role {
	role := Role{Name: "writer", RowFilters: map[string]string{}, Grants: []string{"SELECT, INSERT ON " + database + "." + PlacementsTable}}
	for _, g := range guardedTables() {
		name := database + "." + g.table.Name
		role.Grants = append(role.Grants, fmt.Sprintf("INSERT, SELECT(%s) ON %s", Names(g.loading...), name))
		role.RowFilters[name] = "1" // some servers show no rows to an account without a policy
	}
	return role
}

// MigratorRole owns the database: it changes tables and expires rows.
func MigratorRole(database string) Role {
	role := Role{Name: "migrator", Grants: []string{
		"ALL ON " + database + ".*", "TABLE ENGINE ON MergeTree", "TABLE ENGINE ON ReplacingMergeTree", "TABLE ENGINE ON AggregatingMergeTree",
		"TABLE ENGINE ON Join",
	}}
	for _, table := range systemTables {
		role.Grants = append(role.Grants, "SELECT ON system."+table)
	}
	return role
}

// systemTables are what jobs, tiering, backups, usage and the doctor read.
var systemTables = []string{
	"mutations", "processes", "query_log", "merges", "moves", "parts", "parts_columns", "projection_parts", "detached_parts", "disks",
	"storage_policies", "backups", "replicas", "clusters", "merge_tree_settings",
}

// Across returns the database whose Distributed tables span those of database on all shards.
func Across(database string) string { return database + "_all" }

// OnCluster returns the role with what it needs besides on a cluster.
func (r Role) OnCluster(database string) Role {
	if r.Grants = slices.Clone(r.Grants); r.Name == consoleName {
		r.Grants = consoleOnCluster(r.Grants, database)
		return r
	}
	for _, grant := range r.Grants {
		if r.Name != "writer" || strings.HasSuffix(grant, PlacementsTable) {
			if privileges, table, found := strings.Cut(grant, " ON "+database+"."); found {
				r.Grants = append(r.Grants, strings.TrimSuffix(privileges, ", INSERT")+" ON "+Across(database)+"."+table)
			}
		}
	}
	if r.Name == "migrator" {
		for _, engine := range []string{"Distributed", "ReplicatedMergeTree", "ReplicatedReplacingMergeTree", "ReplicatedAggregatingMergeTree"} {
			r.Grants = append(r.Grants, "TABLE ENGINE ON "+engine)
		}
		r.Grants = append(r.Grants, "REMOTE ON *.*")
	}
	return r
}

// Statements returns the SQL that gives an existing user the role.
func (r Role) Statements(user string) []string {
	user = quoteName(user)
	var statements []string
	// Policies go first, so that the account can never read without one.
	for _, table := range slices.Sorted(maps.Keys(r.RowFilters)) {
		statements = append(statements,
			fmt.Sprintf("CREATE ROW POLICY OR REPLACE plimsoll_%s ON %s FOR SELECT USING %s TO %s", r.Name, table, r.RowFilters[table], user))
	}
	for _, grant := range r.Grants {
		statements = append(statements, fmt.Sprintf("GRANT %s TO %s", grant, user))
	}
	return statements
}

func quoteName(name string) string {
	return "`" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(name) + "`"
}
