package schema

// Migration is one version of the schema. Once released, its statements never change, not even through
// a change to the declarations that they are made from.
type Migration struct {
	// Additive says that the version before can still run once this is applied.
	Additive bool
	// Each statement must be harmless to repeat, since a crash may come before it is recorded.
	Statements []string
}

// Migrations returns every version in order, starting at 1.
func Migrations() []Migration {
	return []Migration{
		{Statements: []string{Logs.createStatement(), createPlacements, createLogsView()}},
		{Additive: true, Statements: []string{Logs.addStatement(SourceTopic, SourcePlace, SourceReplay)}},
		{Additive: true, Statements: []string{
			Spans.createStatement(), sparserSpans, createTraceMinutes(), createSpanRollups(), createSpansView(Events.Name, Links.Name),
		}},
		{Additive: true, Statements: []string{createErrors()}},
		{Additive: true, Statements: []string{createCalls(), createCallsView(), createBodies()}},
		{Statements: []string{Errors.addStatement(StackText), largerStackBlocks, smallerSpanBlocks(), createExpandingSpansView()}},
		{Additive: true, Statements: createActivityTables()},
		{Statements: []string{Errors.addStatement(Recurring)}},
		{Additive: true, Statements: createMetricTables()},
	}
}
