package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"
)

type searchCommand struct {
	queryFlags
	signalFlag
	rangeFlags
	Limit uint32    `help:"The most rows to print; 0 for all." default:"100"`
	Sort  sortOrder `help:"A field, with a leading - for descending; by default -time, newest first." placeholder:"FIELD"`
}

// sortOrder is a flag's value that may begin with a dash.
type sortOrder string

// Decode implements kong.MapperValue.
func (s *sortOrder) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() || token.InferredType() == kong.FlagToken {
		return errors.New("expected a field, such as time or -duration_ms")
	}
	*s = sortOrder(fmt.Sprint(token.Value))
	return nil
}

func (s *searchCommand) Run(ctx context.Context, c *console) error {
	server, err := s.client(c, s.Token, readPatience)
	if err != nil {
		return err
	}
	printed := 0
	parameters := s.parameters(map[string]string{"from": s.From, "to": s.To, "sort": string(s.Sort)})
	more, err := server.Search(ctx, s.project(), s.Signal, parameters, int(s.Limit), func(row json.RawMessage) error {
		printed++
		return c.printRow(row, s.JSON)
	})
	switch {
	case err != nil:
		return s.locate(err)
	case s.JSON:
	case more:
		c.note("more rows match; raise --limit, or give --limit 0 for all")
	case printed == 0:
		c.note("no rows match")
	}
	return nil
}
