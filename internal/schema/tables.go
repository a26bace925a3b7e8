package schema

// Tables returns those that hold events, or what is derived from them.
func Tables() (tables []*Table) {
	for _, g := range guardedTables() {
		tables = append(tables, g.table)
	}
	return tables
}

// TableNames returns those of all the tables that migrations make. Any other is some job's scratch.
func TableNames() []string {
	names := []string{PlacementsTable}
	for _, table := range Tables() {
		names = append(names, table.Name)
	}
	return names
}
