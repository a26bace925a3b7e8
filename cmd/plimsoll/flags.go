package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rivo/uniseg"

	"github.com/plimsoll/plimsoll/internal/client"
)

// readPatience outlasts a project's quota of reads a minute.
const readPatience = 70 * time.Second

// serverFlags are those of every verb that calls a server.
type serverFlags struct {
	URL     string  `help:"The server's address." default:"http://127.0.0.1:4318"`
	Token   string  `help:"An API token."`
	Project *uint32 `help:"The project's id; 1 unless given." placeholder:"ID"`
	JSON    bool    `help:"Print JSON lines."`
}

func (f *serverFlags) project() uint32 { return *cmp.Or(f.Project, new(uint32(1))) }

func (f *serverFlags) client(c *console, secret string, patience time.Duration) (client.Client, error) {
	address, err := url.Parse(f.URL)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" {
		return client.Client{}, errors.New("PLIMSOLL_URL or --url must begin with http:// or https:// and name a host")
	}
	if secret = strings.TrimSpace(secret); secret == "" {
		return client.Client{}, errors.New("set PLIMSOLL_TOKEN to an API token; the server printed one at its first start")
	}
	onWait := func(cause error, wait time.Duration) { c.note("%v; trying again in %v", cause, wait) }
	warned := ""
	onPartial := func(warning string) { // once for all pages
		if warning != warned {
			warned = warning
			c.note("warning: %s", warning)
		}
	}
	return client.Client{URL: address, Secret: secret, Patience: patience, OnWait: onWait, OnPartial: onPartial}, nil
}

// queryFlags are those of every verb that takes a search.
type queryFlags struct {
	Query []string `arg:"" optional:"" help:"The search; several arguments are joined by spaces. Put -- before a first word that looks like a flag."`
	serverFlags
}

type signalFlag struct {
	Signal string `help:"What to read: ${enum}." enum:"logs,spans,errors,llm,activity" default:"logs"`
}

type rangeFlags struct {
	From string `help:"The earliest time, as RFC 3339 or now-15m; all of retention unless given." placeholder:"TIME"`
	To   string `help:"The time before which to stop." placeholder:"TIME"`
}

// shieldNegations keeps a search such as -level:debug from being read as flags, by a space that search
// removes. A bare -word stays an error, since it may as well be a mistyped flag.
func shieldNegations(args []string) []string {
	shielded := slices.Clone(args)
	for i, arg := range args {
		if hasOneDash(arg) && strings.ContainsAny(arg, `:"(* `) {
			shielded[i] = " " + arg
		}
	}
	return shielded
}

func hasOneDash(arg string) bool { return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' }

func (f *queryFlags) search() string {
	words := make([]string, len(f.Query))
	for i, word := range f.Query {
		words[i] = strings.TrimPrefix(word, " ")
	}
	return strings.Join(words, " ")
}

// parameters returns the search with those of others that are not empty.
func (f *queryFlags) parameters(others map[string]string) url.Values {
	values := url.Values{"q": {f.search()}}
	for name, value := range others {
		if value != "" {
			values.Set(name, value)
		}
	}
	return values
}

// syntaxError is the refusal of a search, with two lines that point at the fault.
type syntaxError struct {
	error
	search, caret string
}

// locate makes a syntaxError of an error that has a position in the search.
func (f *queryFlags) locate(err error) error {
	search := []rune(f.search())
	problem, refused := errors.AsType[*client.Problem](err)
	if !refused || problem.Position < 1 || problem.Position > len(search)+1 {
		return err
	}
	column := uniseg.StringWidth(printable(string(search[:problem.Position-1])))
	return syntaxError{err, string(search), fmt.Sprintf("%*s", column+1, "^")}
}
