package dashboards

// Draft is a dashboard as its author writes it.
type Draft = DashboardDraft

// DashboardDraft is Draft under the name that the OpenAPI document gives it. Its tags are also what Prepare enforces.
type DashboardDraft struct {
	Name        string              `json:"name"`
	Description string              `json:"description,omitempty" maxLength:"2000"`
	From        string              `json:"from,omitempty" doc:"Where its time range starts unless the address says otherwise, such as now-6h. By default now-1h."`
	Refresh     string              `json:"refresh,omitempty" enum:"10s,30s,1m,5m,15m,1h" doc:"How often it reads again. By default, never."`
	Variables   []DashboardVariable `json:"variables,omitempty" nullable:"false" maxItems:"20"`
	Panels      []DashboardPanel    `json:"panels,omitempty" nullable:"false" maxItems:"100" doc:"In reading order. They fill the grid's rows from the left."`
}

// DashboardVariable is something that a dashboard's reader chooses. With no source of choices, it is typed.
type DashboardVariable struct {
	Name     string   `json:"name" maxLength:"64" doc:"Queries write it as $name, and SQL as {name:String}."`
	Title    string   `json:"title,omitempty" maxLength:"200"`
	Multiple bool     `json:"multiple,omitempty" doc:"Several values may be chosen."`
	Default  []string `json:"default,omitempty" nullable:"false" maxItems:"100" doc:"Without a value, a variable filters nothing."`

	Values []string `json:"values,omitempty" nullable:"false" maxItems:"1000" doc:"A fixed list of choices."`

	Signal string `json:"signal,omitempty" enum:"logs,spans,errors,llm,activity" doc:"The choices are the values of a field of this signal."`
	Field  string `json:"field,omitempty" maxLength:"1000"`
	Q      string `json:"q,omitempty" doc:"Narrows the events that the choices come from. It may use earlier variables."`

	Label string `json:"label,omitempty" maxLength:"1000" doc:"The choices are the values of this label of metrics."`
	Match string `json:"match,omitempty" doc:"A selector of the series that the choices come from. It may use earlier variables."`
}

// DashboardPanel is one cell of the grid.
type DashboardPanel struct {
	Title       string `json:"title,omitempty" maxLength:"200"`
	Description string `json:"description,omitempty" maxLength:"10000" doc:"The content of a text panel, and a note on any other."`
	Type        string `json:"type,omitempty" enum:"timeseries,number,table,events,text" doc:"By default timeseries."`
	Width       int    `json:"width,omitempty" minimum:"2" maximum:"12" doc:"In columns, of which the grid has 12."`
	Height      int    `json:"height,omitempty" minimum:"1" maximum:"24" doc:"In rows of 48 pixels."`

	Queries []PanelQuery `json:"queries,omitempty" nullable:"false" maxItems:"8"`

	Unit     string   `json:"unit,omitempty" enum:"number,ratio,percent,ms,seconds,bytes,bytes_per_second,per_second,usd"`
	Shape    string   `json:"shape,omitempty" enum:"lines,bars,areas" doc:"Of a time series. Bars and areas are stacked."`
	Trend    bool     `json:"trend,omitempty" doc:"A number also shows its course over time."`
	Warning  *float64 `json:"warning,omitempty" doc:"Values from here up are amber; from here down, if critical is lower."`
	Critical *float64 `json:"critical,omitempty" doc:"Values from here on are red."`
}

// PanelQuery has one of Signal, PromQL and SQL.
type PanelQuery struct {
	Signal  string   `json:"signal,omitempty" enum:"logs,spans,errors,llm,activity"`
	Q       string   `json:"q,omitempty"`
	Agg     string   `json:"agg,omitempty" maxLength:"4000" doc:"One aggregate. By default count."`
	By      []string `json:"by,omitempty" nullable:"false" maxItems:"8"`
	Columns []string `json:"columns,omitempty" nullable:"false" maxItems:"20" doc:"The fields of a list of events."`
	Sort    string   `json:"sort,omitempty" maxLength:"1000" doc:"The order of a list of events. By default -time."`
	Limit   int      `json:"limit,omitempty" minimum:"1" maximum:"500" doc:"The most groups or events."`

	PromQL string `json:"promql,omitempty"`
	SQL    string `json:"sql,omitempty"`

	Legend string `json:"legend,omitempty" maxLength:"200" doc:"Names its series or its column. {{name}} stands for a field or a label."`
	Unit   string `json:"unit,omitempty" enum:"number,ratio,percent,ms,seconds,bytes,bytes_per_second,per_second,usd" doc:"In a table or a number, in the place of the panel's."`
}

// The types of panel.
const (
	timeSeriesPanel = "timeseries"
	numberPanel     = "number"
	tablePanel      = "table"
	eventsPanel     = "events"
	textPanel       = "text"
)

var defaultSizes = map[string]struct{ width, height int }{
	timeSeriesPanel: {6, 5},
	numberPanel:     {3, 2},
	tablePanel:      {6, 5},
	eventsPanel:     {12, 6},
	textPanel:       {12, 1},
}
