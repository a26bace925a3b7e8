package schema

import "fmt"

// NewPrices holds the costs that a repricing is applying to Calls. A negative one stands for Unpriced.
var NewPrices = &Table{Name: "llm_new_prices", Columns: []Column{Batch, Position, Cost}}

// CreateNewPricesSQL is no migration, so that an account which may not use this engine can still start the server.
// The rows are in memory alone, and so a crash can leave no damaged file for ClickHouse to load.
func CreateNewPricesSQL() string {
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (batch %s, position %s, cost_usd %s) ENGINE = Join(ANY, LEFT, batch, position) SETTINGS persistent = 0",
		NewPrices.Name, Batch.Type, Position.Type, Cost.Type)
}
