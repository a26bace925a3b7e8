package schema

// Tables returns those that hold events, or what is derived from them.
func Tables() (tables []*Table) {
	for _, g := range guardedTables() {
		tables = append(tables, g.table)
	}
	return tables
}
