// Package pipelines parses, renames, drops, samples and masks a project's records before they are spooled.
package pipelines

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/plimsoll/plimsoll/internal/query"
)

// Every record pays for each step and each name. Real pipelines have a handful of both.
const (
	maxSteps     = 50
	maxStepNames = 100
)

// Step is one step of a pipeline, as the configuration file and the API spell it.
type Step struct {
	Do      string   `json:"do" enum:"parse,rename,remove,mask,drop,sample"`
	If      string   `json:"if,omitempty" doc:"A search. The step passes over records that do not match it."`
	Format  string   `json:"format,omitempty" doc:"For parse: json, logfmt, regex, access, cri or docker."`
	Field   string   `json:"field,omitempty" doc:"What to rename, or what to parse in place of the message."`
	To      string   `json:"to,omitempty" doc:"For rename: the new name."`
	Fields  []string `json:"fields,omitempty" nullable:"false" doc:"What to remove or mask."`
	Pattern string   `json:"pattern,omitempty" doc:"A regular expression, for mask and the format regex."`
	Zone    string   `json:"zone,omitempty" doc:"For parse: the zone of times that name none, such as Europe/Berlin or +05:30. By default UTC."`
	Percent *float64 `json:"percent,omitempty" doc:"For sample: how much to keep."`
}

// StepError is a mistake in the step with this Number, which counts from one.
type StepError struct {
	Number int
	Cause  error
}

func (e *StepError) Error() string { return fmt.Sprintf("step %d: %v", e.Number, e.Cause) }

func (e *StepError) Unwrap() error { return e.Cause }

// Pipeline is steps that are ready to run. It implements intake.Pipeline, and is safe for concurrent use.
type Pipeline struct {
	steps []step
	runs  sync.Pool
}

type step struct {
	when *condition // nil is always
	act  action
}

// action does a step to the line of r.
type action func(r *run, state *stepState) verdict

// verdict is what becomes of a line after a step.
type verdict uint8

const (
	goesOn verdict = iota
	dropped
	sampledOut
	held // as a part of a longer line
)

// Compile checks steps. Its error is a *StepError.
func Compile(steps []Step) (*Pipeline, error) {
	if len(steps) > maxSteps {
		return nil, &StepError{maxSteps + 1, fmt.Errorf("a pipeline may have %d steps", maxSteps)}
	}
	p := &Pipeline{steps: make([]step, len(steps))}
	for i, s := range steps {
		var err error
		if p.steps[i].act, err = s.action(); err == nil {
			p.steps[i].when, err = newCondition(s.If)
		}
		if err != nil {
			return nil, &StepError{i + 1, err}
		}
	}
	return p, nil
}

func (s Step) action() (action, error) {
	kind, known := map[string]struct {
		takes   string
		compile func(Step) (action, error)
	}{
		"parse":  {"format field pattern zone", newParse},
		"rename": {"field to", newRename},
		"remove": {"fields", newRemove},
		"mask":   {"fields pattern", newMask},
		"drop":   {"", newDrop},
		"sample": {"percent", newSample},
	}[s.Do]
	if !known {
		return nil, fmt.Errorf("do must be parse, rename, remove, mask, drop or sample, not %q", s.Do)
	}
	given := map[string]bool{
		"format": s.Format != "", "field": s.Field != "", "to": s.To != "", "zone": s.Zone != "",
		"fields": len(s.Fields) > 0, "pattern": s.Pattern != "", "percent": s.Percent != nil,
	}
	takes := append([]string{"if"}, strings.Fields(kind.takes)...)
	for _, option := range slices.Sorted(maps.Keys(given)) {
		if given[option] && !slices.Contains(takes, option) {
			return nil, fmt.Errorf("%s does not take %s, only %s", s.Do, option, strings.Join(takes, ", "))
		}
	}
	return kind.compile(s)
}

func compileRegexp(source string) (*regexp.Regexp, error) {
	if source == "" {
		return nil, errors.New("give a pattern, which is a regular expression")
	}
	if err := query.CheckRegexp(source); err != nil {
		return nil, err
	}
	return regexp.Compile(source)
}
