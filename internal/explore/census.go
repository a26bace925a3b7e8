package explore

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/query"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// The two sides of a comparison.
const (
	inFocus = iota
	inRest
)

// tally is a number of rows on each side.
type tally [2]int

// A longer value, such as a stack trace, makes neither a label nor a search. Its field still counts as present.
const maxLabelBytes = 200

// census counts the fields and values of rows as searches would find them.
type census struct {
	own    []schema.Column
	rows   tally
	fields map[string]*fieldCensus
	// The members of each resource and scope, which many rows share.
	origins map[string][]member
}

type fieldCensus struct {
	present tally
	values  map[string]*tally
	numbers [2][]timedNumber

	lastRow int // that had the field, counting from 1
}

type timedNumber struct {
	time  int64
	value float64
}

// member is a field's value in one row, ready to be counted.
type member struct {
	field    *fieldCensus
	values   []*tally // several for an array
	number   float64
	isNumber bool
}

func newCensus(own []schema.Column, sides [2]sample) *census {
	c := &census{own: own, fields: map[string]*fieldCensus{}, origins: map[string][]member{}}
	for side, s := range sides {
		for _, row := range s.rows {
			c.add(side, row)
		}
	}
	return c
}

func (c *census) add(side int, row sampledRow) {
	c.rows[side]++
	count := func(m member) {
		// The first place that has a name decides.
		if number := c.rows[inFocus] + c.rows[inRest]; m.field.lastRow != number {
			m.field.lastRow = number
			m.count(side, row.time)
		}
	}
	for i, text := range row.own {
		if name := c.own[i].Field(); text != "" {
			field := c.field(name)
			m := member{field: field, values: field.appendValue(nil, text)}
			if c.own[i].IsNumber() {
				m.number, m.isNumber = query.Float(text)
			}
			count(m)
		} else if !query.Yields(name) {
			c.field(name).lastRow = c.rows[inFocus] + c.rows[inRest]
		}
	}
	for key, value := range row.objects[0].Members() {
		count(c.member(textOf(key), value))
	}
	for _, origin := range row.objects[1:] {
		for _, m := range c.origin(origin) {
			count(m)
		}
	}
	for key, value := range row.objects[0].Members() {
		if value[0] == '{' {
			c.eachNested(textOf(key), value, count)
		}
	}
}

func (m member) count(side int, time int64) {
	m.field.present[side]++
	for _, value := range m.values {
		value[side]++
	}
	if m.isNumber {
		m.field.numbers[side] = append(m.field.numbers[side], timedNumber{time, m.number})
	}
}

func (c *census) field(name string) *fieldCensus {
	field := c.fields[name]
	if field == nil {
		field = &fieldCensus{values: map[string]*tally{}}
		c.fields[name] = field
	}
	return field
}

func (f *fieldCensus) appendValue(values []*tally, text string) []*tally {
	if len(text) > maxLabelBytes {
		return values
	}
	value := f.values[text]
	if value == nil {
		value = new(tally)
		f.values[text] = value
	}
	return append(values, value)
}

func (c *census) member(name string, value []byte) member {
	m := member{field: c.field(name)}
	switch value[0] {
	case '{':
	case '[':
		var elements []json.RawMessage
		_ = json.Unmarshal(value, &elements) // stored JSON is valid
		seen := map[string]bool{}
		for _, element := range elements {
			if text := textOf(element); element[0] != '{' && element[0] != '[' && !seen[text] {
				seen[text], m.values = true, m.field.appendValue(m.values, text)
			}
		}
	default:
		text := textOf(value)
		m.values = m.field.appendValue(nil, text)
		m.number, m.isNumber = query.Float(text)
	}
	return m
}

func (c *census) origin(object event.Object) []member {
	members, known := c.origins[string(object)]
	if !known {
		for key, value := range object.Members() {
			members = append(members, c.member(textOf(key), value))
		}
		c.origins[string(object)] = members
	}
	return members
}

// eachNested visits what a search can reach within an attribute that is a map.
func (c *census) eachNested(name string, object []byte, visit func(member)) {
	var members map[string]json.RawMessage
	if strings.Count(name, ".")+2 > query.MaxPathParts || json.Unmarshal(object, &members) != nil {
		return
	}
	for key, value := range members {
		if !strings.Contains(key, ".") {
			visit(c.member(name+"."+key, value))
			c.eachNested(name+"."+key, value, visit)
		}
	}
}

// textOf returns what a search writes for a JSON value. For 7, 7.0 and "7" that is the same.
func textOf(value []byte) string {
	if value[0] != '"' {
		return string(bytes.TrimSuffix(value, []byte(".0")))
	}
	return unquote(value)
}
