package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

type usageRow struct {
	Service, Signal, Day, Name, Pattern, Search, Table string
	KeyName                                            string `json:"key_name"`
	Project, Rows, Bytes                               int
	Ratio                                              float64
}

type usageReply struct {
	Total                                        usageRow
	Services, Days, Keys, Rows, Projects, Tables []usageRow
}

func usageOf(p *harness.Project, route string, parameters ...string) (usage usageReply) {
	p.Get("/usage"+route, parameters...).Into(&usage)
	return usage
}

// Each kind of line first has a day, and so parts, to itself. That is what it costs when they then share one.
func TestUsageSharesOutPartsByWhatRowsTake(t *testing.T) {
	t.Parallel()
	p := suite.Start(t, harness.Options{}).Project
	other, random, today := p.NewProject("other"), rand.New(rand.NewPCG(1, 2)), time.Now().UTC().Truncate(day)
	noise := func() string { return fmt.Sprintf("%016x%016x", random.Uint64(), random.Uint64()) }
	kinds := []struct {
		project *harness.Project
		service string
		rows    int
		line    func() fields
	}{
		{p, "padded", 4000, func() fields { return fields{"message": "all is well", "config": strings.Repeat("retry=3 ", 40)} }},
		{p, "dense", 1000, func() fields { return fields{"message": "took a dump", "heap": noise() + noise() + noise() + noise()} }},
		{other, "foreign", 2000, func() fields { return fields{"message": "order " + noise()} }},
	}
	for i, kind := range kinds {
		var batch []string
		for _, ago := range []int{1, 2 + i} {
			for range kind.rows {
				line := kind.line()
				line["service"], line["time"] = kind.service, stamp(today.AddDate(0, 0, -ago).Add(time.Duration(random.Int64N(int64(day)))))
				batch = append(batch, harness.JSON(line))
			}
		}
		kind.project.Send(batch...)
	}
	p.WaitRows(10_000)
	other.WaitRows(4000)

	near := func(what string, got, want int) {
		t.Helper()
		if t.Log(what, got, want); math.Abs(float64(got-want)) > 0.25*float64(want) {
			t.Errorf("%s: got %d, want about %d", what, got, want)
		}
	}
	on := func(ago int) []string {
		return []string{"from=" + stamp(today.AddDate(0, 0, -ago)), "to=" + stamp(today.AddDate(0, 0, -ago).Add(time.Hour))}
	}
	for i, kind := range kinds {
		alone, found := only(t, usageOf(kind.project, "", on(2+i)...).Services), 0
		for _, shared := range usageOf(kind.project, "", on(1)...).Services {
			if shared.Service == kind.service {
				found = shared.Rows
				near("the bytes of "+kind.service, shared.Bytes, alone.Bytes)
			}
		}
		equal(t, "the rows of "+kind.service, []int{alone.Rows, found}, []int{kind.rows, kind.rows})
	}

	var server usageReply
	p.API(http.MethodGet, "/server/usage", nil).Into(&server)
	whole := usageOf(p, "")
	equal(t, "the project in the server's list", server.Projects[0], usageRow{Project: p.ID, Name: "default", Rows: 10_000, Bytes: server.Projects[0].Bytes})
	near("the projects together", server.Projects[0].Bytes+server.Projects[1].Bytes, server.Tables[0].Bytes)
	equal(t, "the days", len(whole.Days), 3)
	equal(t, "the key's rows and bytes", []int{only(t, whole.Keys).Rows, whole.Keys[0].Bytes}, []int{10_000, whole.Total.Bytes})

	columns := usageOf(p, "/columns").Rows
	equal(t, "the largest column", columns[0].Name, "heap")
	near("its bytes, which are 64 random ones in each row", columns[0].Bytes, 2000*64)
	for _, column := range columns {
		if column.Name == "config" && column.Ratio < 100 {
			t.Errorf("a constant attribute is compressed %v times", column.Ratio)
		}
	}
	costliest := usageOf(p, "/patterns").Rows[0]
	equal(t, "the costliest pattern, though it is the rarer", []any{costliest.Pattern, costliest.Rows, p.Count("q=" + costliest.Search)}, []any{"took a dump", 2000, 2000})
	near("its bytes", costliest.Bytes, whole.Services[0].Bytes)
	for _, route := range []string{"", "/columns", "/patterns"} {
		lacks(t, "the usage", p.Get("/usage"+route).OK().Body, "foreign", "order")
		equal(t, "the usage before any rows", usageOf(p, route, "to=now-20d").Total, usageRow{})
	}

	p.Get("/usage", "from=yesterday").Problem(http.StatusBadRequest, "invalid_request")
	p.As(p.Create("/tokens", fields{"name": "few", "role": "viewer", "services": []string{"dense"}}).Token).Get("/usage").Problem(http.StatusForbidden, "forbidden")
	contains(t, "the table", p.CLI("usage", "services").Succeed(t), "dense", "8,000", "KiB")
}
