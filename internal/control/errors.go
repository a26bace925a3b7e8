package control

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ErrNotFound reports something that does not exist where it was looked for.
var ErrNotFound = errors.New("not found")

// InvalidError refuses a change for a reason that its author may be shown.
type InvalidError string

func (e InvalidError) Error() string { return string(e) }

func invalid(format string, args ...any) error { return InvalidError(fmt.Sprintf(format, args...)) }

// FieldError refuses one field of a definition.
type FieldError struct {
	Path  string // such as panels[2].query
	Cause error  // which the author may be shown
}

func (e FieldError) Error() string { return e.Path + ": " + e.Cause.Error() }
func (e FieldError) Unwrap() error { return e.Cause }

// InField returns a FieldError, or nil if cause is. If that is one already, its path is continued.
func InField(path string, cause error) error {
	if inner, ok := errors.AsType[FieldError](cause); ok {
		return FieldError{path + "." + inner.Path, inner.Cause}
	}
	if cause == nil {
		return nil
	}
	return FieldError{path, cause}
}

// Refuse returns a FieldError with a cause of its own.
func Refuse(path, format string, args ...any) error {
	return InField(path, fmt.Errorf(format, args...))
}

// found turns the database's word for no row into ErrNotFound.
func found[Row any](row Row, err error) (Row, error) {
	if errors.Is(err, sql.ErrNoRows) {
		err = ErrNotFound
	}
	return row, err
}

const maxNameLength = 200

func checkName(name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return invalid("name must not be empty")
	case utf8.RuneCountInString(name) > maxNameLength:
		return invalid("name must be at most %d characters", maxNameLength)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return invalid("name must be text without control characters")
	}
	return nil
}
