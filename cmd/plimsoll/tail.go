package main

import (
	"context"
	"encoding/json"
)

type tailCommand struct {
	queryFlags
	signalFlag
}

func (t *tailCommand) Run(ctx context.Context, c *console) error {
	server, err := t.client(c, t.Token, readPatience)
	if err != nil {
		return err
	}
	return t.locate(server.Tail(ctx, t.project(), t.Signal, t.parameters(nil), &tailPrinter{console: c, asJSON: t.JSON}))
}

// tailPrinter is the client.Watcher of the tail verb.
type tailPrinter struct {
	console         *console
	asJSON, wasLost bool
}

func (p *tailPrinter) Connected() {
	if p.wasLost {
		p.console.note("reconnected; rows that arrived meanwhile are not shown, but search finds them")
	} else if p.console.notesIsTerminal {
		p.console.note("waiting for new rows; Ctrl-C stops")
	}
}

func (p *tailPrinter) Row(row json.RawMessage) error {
	if err := p.console.printRow(row, p.asJSON); err != nil {
		return err
	}
	return p.console.out.Flush()
}

func (p *tailPrinter) Skipped(requests, nodes int) {
	if nodes > 0 {
		p.console.note("cannot reach %s of the server, whose rows are left out meanwhile; search finds them", counted(nodes, "node"))
	}
	if requests > 0 {
		p.console.note("skipped the rows of %s to keep up; search finds them", counted(requests, "request"))
	}
}

func (p *tailPrinter) Disconnected(cause error) {
	p.wasLost = true
	p.console.note("connection lost (%v); reconnecting", cause)
}
