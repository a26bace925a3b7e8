package activity

import (
	"bytes"
	"encoding/json"
	"strconv"
	"time"

	"github.com/plimsoll/plimsoll/internal/attributes"
	"github.com/plimsoll/plimsoll/internal/clickhouse"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/explore"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// EventRow is an activity as operators see it.
type EventRow struct {
	Time        time.Time `json:"time"`
	Service     string    `json:"service"`
	Environment string    `json:"environment"`
	Level       string    `json:"level" enum:"info,warn,error" doc:"A failure is an error only if it is the operator's to fix."`

	ID              string         `json:"id"`
	Customer        string         `json:"customer"`
	Type            string         `json:"type"`
	Outcome         string         `json:"outcome" enum:"succeeded,failed,warning,info"`
	FailureCategory string         `json:"failure_category"`
	Message         string         `json:"message"`
	Milestone       bool           `json:"milestone"`
	LatencyMS       *float64       `json:"latency_ms"`
	Stages          explore.Object `json:"stages" doc:"Milliseconds by name, in order."`
	CorrelationID   string         `json:"correlation_id"`
	TraceID         string         `json:"trace_id"`
	Context         explore.Object `json:"context" doc:"The keys that were allowed when it arrived."`
}

// Store reads the activity of all customers, for operators.
type Store struct{ *explore.Explorer[*EventRow] }

// NewStore returns a Store that finds the keys of contexts in catalog.
func NewStore(reader *clickhouse.Reader, catalog *attributes.Catalog) Store {
	return Store{&explore.Explorer[*EventRow]{Reader: reader, Signal: explore.Signal[*EventRow]{
		Table: schema.Activity, Catalog: catalog, ReadRow: readRow, FrameRows: frameRows,
		Columns: append([]schema.Column{schema.Service, schema.Environment, schema.Level, schema.ActivityCustomer, schema.TraceID}, schema.Shown...),
		Exported: []string{
			"time", "service", "environment", "level", "id", "customer", "type", "outcome", "failure_category", "message",
			"milestone", "latency_ms", "stages", "correlation_id", "trace_id", "context",
		},
	}}}
}

func readRow(row clickhouse.Row, context event.Object) *EventRow {
	r := readShown(row.From(5), context)
	r.Service, r.Environment, r.Level, r.Customer = string(row.Text(0)), string(row.Text(1)), string(row.Text(2)), string(row.Text(3))
	r.TraceID = event.HexID(row.Text(4))
	return r
}

// readShown reads a row that starts with schema.Shown.
func readShown(row clickhouse.Row, context event.Object) *EventRow {
	text := func(column int) string { return string(row.Text(column)) }
	return &EventRow{
		Time: time.Unix(0, row.Int(0)).UTC(), ID: text(1), Type: text(2), Outcome: text(3), FailureCategory: text(4), Message: text(5),
		Milestone: row.Int(6) != 0, LatencyMS: milliseconds(row.Int(7) != 0, time.Duration(row.Int(8))*time.Microsecond),
		Stages: bytes.Clone(row.Text(9)), CorrelationID: text(10), Context: explore.Object(context),
	}
}

func milliseconds(known bool, latency time.Duration) *float64 {
	if !known {
		return nil
	}
	return new(event.Milliseconds(latency))
}

// rowOf returns an event as it is once stored.
func rowOf(a *event.Activity, service, environment string) *EventRow {
	return &EventRow{
		Time: time.Unix(0, a.Time).UTC(), Service: service, Environment: environment, Level: a.Level(),
		ID: string(a.ID), Customer: string(a.Customer), Type: string(a.Type), Outcome: a.Outcome.String(), FailureCategory: string(a.Category),
		Message: string(a.Message), Milestone: a.Milestone, LatencyMS: milliseconds(a.HasLatency, a.Latency), Stages: explore.Object(appendStages(nil, a.Stages)),
		CorrelationID: string(a.CorrelationID), TraceID: event.HexID(a.TraceID[:]), Context: explore.Object(bytes.Clone(a.Context)),
	}
}

func frameRows(payload []byte, yield func(*EventRow) bool) error {
	var (
		frame event.Frame
		a     event.Activity
	)
	if err := frame.Parse(payload); err != nil {
		return err
	}
	for _, record := range frame.Records {
		if err := frame.DecodeActivity(record, &a); err != nil {
			return err
		}
		if origin := &frame.Origins[record.Origin]; !yield(rowOf(&a, string(origin.Service), string(origin.Environment))) {
			break
		}
	}
	return nil
}

// Own implements query.Record.
func (r *EventRow) Own(field string) (text string, isOwn bool) {
	switch field {
	case schema.Service.Name:
		return r.Service, true
	case schema.Environment.Name:
		return r.Environment, true
	case schema.Level.Name:
		return r.Level, true
	case schema.Customer.Name:
		return r.Customer, true
	case schema.ActivityType.Name:
		return r.Type, true
	case schema.Outcome.Name:
		return r.Outcome, true
	case schema.FailureCategory.Name:
		return r.FailureCategory, true
	case schema.Message.Name:
		return r.Message, true
	case schema.CorrelationID.Name:
		return r.CorrelationID, true
	case schema.TraceID.Name:
		return r.TraceID, true
	}
	return "", false
}

// OwnValue implements query.Extended. The id is here since Own's would be matched as a hexadecimal one, in any letter case.
func (r *EventRow) OwnValue(field string) (value []byte, isOwn bool) {
	switch field {
	case schema.ActivityID.Name:
		return event.AppendJSONString(nil, r.ID), true
	case schema.Milestone.Name:
		return strconv.AppendBool(nil, r.Milestone), true
	case schema.LatencyMS.Name:
		if r.LatencyMS != nil {
			value, _ = json.Marshal(r.LatencyMS) // it is finite
		}
		return value, true
	case schema.Stages.Name: // like the next, for exports
		return onOneLine(r.Stages), true
	case "context":
		return onOneLine(r.Context), true
	}
	return nil, false
}

func onOneLine(object explore.Object) []byte {
	if len(object) == 0 {
		return nil
	}
	return bytes.ReplaceAll(object, []byte{'\n'}, nil)
}

// Renamed implements query.Extended.
func (*EventRow) Renamed() [][2]string { return schema.Activity.Renamed }

// Objects implements query.Record.
func (r *EventRow) Objects() [3]event.Object { return [3]event.Object{event.Object(r.Context)} }
