package dashboards

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/query"
)

// checker finds the mistakes in queries, given the variables that have been declared so far.
type checker struct {
	checkPromQL func(expression string) error
	variables   []string
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z]\w*$`)
	// The time range and the environment give these their values.
	reservedNames = []string{"from", "to", "step", "env"}
)

func (c *checker) declare(v DashboardVariable) error {
	switch {
	case !variableName.MatchString(v.Name):
		return control.Refuse("name", "%q must start with a letter, and have only letters, digits and _", v.Name)
	case slices.Contains(reservedNames, v.Name):
		return control.Refuse("name", "%q is taken by the dashboard's own controls; choose another name", v.Name)
	case slices.Contains(c.variables, v.Name):
		return control.Refuse("name", "another variable is named %q", v.Name)
	case len(v.Default) > 1 && !v.Multiple:
		return control.Refuse("default", "only a variable with multiple set takes several values")
	case slices.Contains(v.Default, "") || slices.Contains(v.Values, ""):
		return errors.New("a value must not be empty")
	case countTrue(len(v.Values) > 0, v.Signal != "", v.Label != "") > 1:
		return errors.New("its choices come from one of values, signal and label")
	case v.Signal == "" && v.Field+v.Q != "":
		return control.Refuse("signal", "field and q need a signal")
	case v.Signal != "" && v.Field == "":
		return control.Refuse("field", "name the field whose values are the choices")
	case v.Label == "" && v.Match != "":
		return control.Refuse("label", "match needs a label, whose values are the choices")
	}
	err := cmp.Or(control.InField("q", c.checkSearch(v.Q)), control.InField("match", c.checkExpression(v.Match)))
	c.variables = append(c.variables, v.Name)
	return err
}

func (c *checker) checkPanel(p DashboardPanel) error {
	switch {
	case p.Type == textPanel && len(p.Queries) > 0:
		return control.Refuse("queries", "a text panel has no query")
	case p.Type == textPanel:
		return nil
	case len(p.Queries) == 0:
		return control.Refuse("queries", "a panel needs a query")
	case p.Height < 2:
		return control.Refuse("height", "only a text panel fits in one row")
	case p.Type == eventsPanel && (len(p.Queries) > 1 || p.Queries[0].Signal == ""):
		return control.Refuse("queries", "a list of events takes one query, of a signal")
	case p.Type == tablePanel && len(p.Queries) > 1 && slices.ContainsFunc(p.Queries, func(q PanelQuery) bool { return q.SQL != "" }):
		return control.Refuse("queries", "a table of SQL takes one query; join the others in it")
	}
	for i, q := range p.Queries {
		if err := c.checkQuery(q, p.Type == eventsPanel); err != nil {
			return control.InField(item("queries", i), err)
		}
	}
	return nil
}

func (c *checker) checkQuery(q PanelQuery, listsEvents bool) error {
	sumsUp, lists := q.Agg != "" || len(q.By) > 0, q.Sort != "" || len(q.Columns) > 0
	switch {
	case countTrue(q.Signal != "", strings.TrimSpace(q.PromQL) != "", strings.TrimSpace(q.SQL) != "") != 1:
		return errors.New("a query has one of signal, promql and sql")
	case q.Signal == "" && (q.Q != "" || sumsUp || lists || q.Limit != 0):
		return errors.New("q, agg, by, columns, sort and limit go with a signal, not with promql or sql")
	case listsEvents && sumsUp:
		return errors.New("a list of events has no agg or by; make it a table")
	case !listsEvents && lists:
		return errors.New("columns and sort are for a panel of the type events")
	case slices.Contains(q.By, "time") || slices.Contains(q.By, ""):
		return control.Refuse("by", "it takes the names of fields other than time")
	}
	return cmp.Or(
		control.InField("q", c.checkSearch(q.Q)),
		control.InField("agg", c.checkAggregate(q.Agg)),
		control.InField("by", c.checkDeclared(searchUse, strings.Join(q.By, " "), "")),
		control.InField("promql", c.checkExpression(q.PromQL)),
	)
}

func (c *checker) checkSearch(search string) error {
	if err := c.checkDeclared(searchUse, search, "; to search for that text, put it in quotes"); err != nil {
		return err
	}
	_, err := query.Parse(c.withNumbers(search))
	return err
}

func (c *checker) checkAggregate(text string) error {
	if text == "" {
		return nil
	}
	if len(explore.SplitList(text)) > 1 {
		return errors.New("a query has one aggregate; add a query for each of the others")
	}
	if err := c.checkDeclared(searchUse, text, ""); err != nil {
		return err
	}
	_, err := explore.ParseAggregate(c.withNumbers(text))
	return err
}

func (c *checker) checkExpression(expression string) error {
	if expression == "" {
		return nil
	}
	inPromQL := checker{variables: slices.Concat(c.variables, ownLengths)}
	if err := inPromQL.checkDeclared(promQLUse, expression, ""); err != nil {
		return err
	}
	return c.checkPromQL(inPromQL.withNumbers(labelList.ReplaceAllStringFunc(expression, inPromQL.withNames)))
}

func countTrue(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}
