package api

import (
	"errors"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/plimsoll/plimsoll/internal/control"
)

// Operation describes a route. Its id is VERB-NOUN, and names its action in the audit log. A POST answers 201.
func Operation(id, method, path string, need Need) huma.Operation {
	operation := huma.Operation{OperationID: id, Method: method, Path: path, Metadata: Needs(need)}
	if method == http.MethodPost {
		operation.DefaultStatus = http.StatusCreated
	}
	return operation
}

// Reply is the output of an operation that has only a body.
type Reply[Body any] struct{ Body Body }

// ListOf is the shape of every list.
type ListOf[Row any] struct {
	Rows []Row `json:"rows" nullable:"false"`
}

// ShowAll lists what is stored, as show presents it.
func ShowAll[Stored, Row any](stored []Stored, show func(Stored) Row) ListOf[Row] {
	shown := make([]Row, len(stored))
	for i := range stored {
		shown[i] = show(stored[i])
	}
	return ListOf[Row]{shown}
}

// Answer replies with body unless the row store returned an error.
func Answer[Body any](body Body, err error) (*Reply[Body], error) {
	if err != nil {
		return nil, Explain(err)
	}
	return &Reply[Body]{body}, nil
}

// Explain turns the row store's refusals into problems. Any other error is logged and not shown.
func Explain(err error) error {
	if refusal, ok := errors.AsType[control.FieldError](err); ok {
		problem := NewProblem(http.StatusUnprocessableEntity, "invalid_request", refusal.Error())
		problem.Field = refusal.Path
		return problem
	}
	if refusal, ok := errors.AsType[control.InvalidError](err); ok {
		return NewProblem(http.StatusUnprocessableEntity, "invalid_request", refusal.Error())
	}
	if errors.Is(err, control.ErrAway) {
		return TryLater(http.StatusServiceUnavailable, "database_unavailable", control.ErrAway.Error()+"; events are still taken in", 5*time.Second)
	}
	if errors.Is(err, control.ErrOvertaken) {
		return NewProblem(http.StatusConflict, "changed_meanwhile", err.Error())
	}
	if errors.Is(err, control.ErrNotFound) {
		return NewProblem(http.StatusNotFound, "not_found", "nothing here has this id; it may have been removed")
	}
	return err
}
