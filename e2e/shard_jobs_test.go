package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/schema"
)

// scattered is a server on two shards, whose rows a test puts where it wants them.
type scattered struct {
	*harness.App
	shards []*harness.ClickHouse
}

func rowsOf(p *harness.Project, condition string) string {
	return fmt.Sprintf("project = %d AND (%s)", p.ID, condition)
}

// copyTo gives one shard the other's rows too.
func (s scattered) copyTo(to int, table, condition string) {
	columns := strings.Join(s.shards[to].SQL(fmt.Sprintf(
		"SELECT name FROM system.columns WHERE database = currentDatabase() AND table = '%s' AND default_kind IN ('', 'DEFAULT')", table)), ", ")
	s.shards[to].SQL(fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM plimsoll_all.%[1]s WHERE _shard_num != %[3]d AND %[4]s", table, columns, to+1, condition))
}

func (s scattered) moveTo(to int, table, condition string) {
	if s.counts(table, condition)[1-to] != "0" {
		s.copyTo(to, table, condition)
		s.shards[1-to].SQL(fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s", table, condition))
	}
}

// counts returns that of each shard.
func (s scattered) counts(table, condition string) (counts []string) {
	for _, shard := range s.shards {
		counts = append(counts, shard.SQL(fmt.Sprintf("SELECT toString(count()) FROM %s WHERE %s", table, condition))...)
	}
	return counts
}

// partByAge puts the last day and what is derived from it on the first shard, and all before on the second.
func (s scattered) partByAge(p *harness.Project, tables ...*schema.Table) {
	for _, table := range tables {
		s.moveTo(0, table.Name, rowsOf(p, "minute >= now() - INTERVAL 36 HOUR"))
		s.moveTo(1, table.Name, rowsOf(p, "minute < now() - INTERVAL 36 HOUR"))
	}
}

func (s scattered) awaitMutations(t *testing.T, want ...string) {
	t.Helper()
	harness.Wait(t, fmt.Sprint("the mutations ", want), func() bool { return fmt.Sprint(s.counts("system.mutations", "NOT is_done")) == fmt.Sprint(want) })
}

func TestJobsOnShards(t *testing.T) {
	t.Parallel()
	k, cluster := harness.NewKafka(t), harness.HostCluster(t, 2)
	topic := k.NewTopic(1)
	s := scattered{suite.Start(t, harness.Options{Args: cluster.Args(append(k.Args(topic), "--outbound-allow", "127.0.0.1")...)}), cluster.Shards}
	s.WaitReadable()
	t.Run("erasure", s.erasesEverywhere)
	t.Run("reports of one call", s.repricesAndErasesCalls)
	t.Run("rebuild", s.rebuildsEachShard)
	t.Run("replay", func(t *testing.T) {
		k.Produce(harness.Records(topic, 1, numbered(0, 10)...)...)
		s.WaitRows(10)
		s.moveTo(0, schema.Logs.Name, rowsOf(s.Project, "source_place % 2 = 0"))
		s.moveTo(1, schema.Logs.Name, rowsOf(s.Project, "source_place % 2 = 1"))
		earlier := rowsOf(s.Project, "source_replay = 0")
		equal(t, "the rows before", s.counts(schema.Logs.Name, earlier), []string{"5", "5"})
		startReplay(t, s.Project, topic, "now-1h", "now")
		waitReplayed(t, s.Project)
		equal(t, "the earlier rows", s.counts(schema.Logs.Name, earlier), []string{"0", "0"})
		equal(t, "all rows", s.Count(), 10)
	})
}

func (s scattered) erasesEverywhere(t *testing.T) {
	p, recently := s.NewProject("erased"), time.Now().Add(-2*time.Minute)
	earlier := recently.Add(-72 * time.Hour).Truncate(24 * time.Hour).Add(12 * time.Hour)
	for i, at := range []time.Time{recently, earlier} {
		sendPerson(t, p, "zelda", 10+20*i, at)
		sendPerson(t, p, "norah", 20+20*i, at)
	}
	p.Do(metricsExport(p, gaugeOf("seats", numberAt(earlier.Add(time.Minute), 7, fields{"customer.id": "norah"})))).OK()
	p.WaitLoaded()
	s.partByAge(p, schema.Tables()...)
	s.moveTo(0, schema.MetricSeries.Name, rowsOf(p, "1"))
	s.moveTo(1, schema.MetricSamples.Name, rowsOf(p, "1"))
	s.moveTo(0, schema.Bodies.Name, rowsOf(p, "1"))
	s.moveTo(1, schema.Calls.Name, rowsOf(p, "1"))
	equal(t, "where the spans are", s.counts(schema.Spans.Name, rowsOf(p, "1")), []string{"4", "4"})

	done := erase(t, p, fields{"q": "customer.id:norah", "signal": "metrics", "from": stamp(earlier.Add(time.Second)), "to": stamp(earlier.Add(time.Hour))})
	equal(t, "what a range erased", done.Receipt.Erased.byCode(), map[string]int{"metrics": 1})
	waitAnswer(t, p, `sum(seats{customer_id="norah"})`, numbers{"{}": 40}, "time="+stamp(earlier.Add(2*time.Minute)))

	// One shard has done its part of a step when the server is killed, and the other is then killed too.
	search := fields{"q": "customer.id:zelda OR customer:zelda"}
	equal(t, "the preview", previewErasure(p, search), onePerson(2, nil))
	s.shards[1].SQL("SYSTEM STOP MERGES error_events")
	ordered := p.Call(http.MethodPost, "/erasures", harness.JSON(search))
	harness.Wait(t, "the first shard's errors to go", func() bool { return s.counts(schema.Errors.Name, rowsOf(p, "1"))[0] == "2" })
	s.awaitMutations(t, "0", "1")
	s.Kill()
	s.Restart()
	s.WaitReadable()
	s.shards[1].Kill()
	harness.Wait(t, "the job to name the shard", func() bool { return strings.Contains(p.Get("/erasures").OK().Body, "/2 is missing") })
	equal(t, "a preview meanwhile", p.Call(http.MethodPost, "/erasures/preview", harness.JSON(search)).Status, http.StatusServiceUnavailable)
	s.shards[1].Start()
	equal(t, "what was erased", waitErased(t, p, ordered).Receipt.Erased.byCode(), onePerson(2, map[string]int{"issues": 1, "notifications": 1}))
	for i, shard := range s.shards {
		equal(t, fmt.Sprint("the files that have it on shard ", i+1), holdersOf(t, "zelda", filesUnder(t, shard.Dir)), nil)
	}
	equal(t, "all that is left", previewErasure(p, fields{"project": true}), onePerson(2, nil))
	rollupsAgree(t, p, p.Spans("from=now-5d"), "from=now-5d")
	for _, issue := range issueRows(p, "from=now-5d") {
		equal(t, "an issue's title and events", []any{issue.Title, issue.Count}, []any{"Declined: card of norah", 2})
	}

	equal(t, "what the deletion erased", waitErased(t, s.Project, p.Call(http.MethodDelete, "", "")).Receipt.Erased.byCode(), onePerson(2, nil))
	for _, table := range append(schema.Tables(), &schema.Table{Name: schema.PlacementsTable}) {
		equal(t, "what the deletion left of "+table.Name, s.counts(table.Name, rowsOf(p, "1")), []string{"0", "0"})
	}
}

func (s scattered) repricesAndErasesCalls(t *testing.T) {
	p, now := withProvider(t, s.NewProject("calls"), answerChat), time.Now()
	p.SendSpans(spansOf("shop",
		modelSpan(1, now, "gpt-4o", fields{
			"gen_ai.response.id": "chatcmpl-7", "gen_ai.usage.input_tokens": 12, "gen_ai.usage.output_tokens": 997,
			"gen_ai.input.messages": `[{"role":"user","parts":[{"type":"text","content":"I am ysolde"}]}]`,
		}),
		modelSpan(2, now, "gpt-4o", fields{"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 0})))
	p.calls(2)
	p.Do(p.chat("")).OK() // which the first span gives way to
	budget := p.budget(fields{"scope": "project", "period": "total", "limit_usd": 1})
	p.waitSpent(budget, "0.01")
	p.WaitLoaded()
	proxiedOrRetraction := fmt.Sprint("witness = 0 OR standing = ", schema.Retracts)
	s.moveTo(0, schema.Calls.Name, rowsOf(p.Project, proxiedOrRetraction))
	s.moveTo(1, schema.Calls.Name, rowsOf(p.Project, "NOT ("+proxiedOrRetraction+")"))
	s.moveTo(1, schema.Bodies.Name, rowsOf(p.Project, "1"))
	equal(t, "where the reports are", s.counts(schema.Calls.Name, rowsOf(p.Project, "1")), []string{"2", "2"})

	p.Create(overridesRoute, fields{"model": "gpt-4o*", "rates": fields{"input_mtok": 1000, "output_mtok": 0}})
	job := p.Create(repricingsRoute, fields{"from": "now-1d"})
	contains(t, "the repricing", p.CLI("jobs", "follow", fmt.Sprint(job.ID)).Succeed(t), `"calls":2,"changed":2,"difference_usd":0.9995`)
	equal(t, "the cost", p.totalCost(), "1.012")
	p.waitSpent(budget, "0.012")

	search := fields{"q": "ysolde", "signal": "llm"} // a word in the body of the report that no longer counts
	equal(t, "the preview", previewErasure(p.Project, search), map[string]int{"llm": 1})
	s.shards[1].SQL("SYSTEM STOP MERGES llm_bodies")
	ordered := p.Call(http.MethodPost, "/erasures", harness.JSON(search))
	s.awaitMutations(t, "0", "1")
	const keys = "SELECT name FROM system.tables WHERE name LIKE 'erasure_%_keys'"
	s.shards[0].SQL("DROP TABLE " + only(t, s.shards[0].SQL(keys))) // as if it had joined since the calls were listed
	s.shards[1].SQL("SYSTEM START MERGES llm_bodies")
	equal(t, "what was erased", waitErased(t, p.Project, ordered).Receipt.Erased.byCode(), map[string]int{"llm": 1})
	equal(t, "the reports that are left", s.counts(schema.Calls.Name, rowsOf(p.Project, "1")), []string{"0", "1"})
	equal(t, "the bodies that are left", s.counts(schema.Bodies.Name, rowsOf(p.Project, "1")), []string{"0", "0"})
	equal(t, "the other call's cost", p.totalCost(), "1")
}

func (s scattered) rebuildsEachShard(t *testing.T) {
	p, now := s.NewProject("rebuilt"), time.Now().Add(-2*time.Minute)
	earlier := now.Add(-72 * time.Hour)
	p.SendSpans(spansOf("shop", serverSpan(1, 1, now, time.Second), serverSpan(2, 2, earlier, time.Second)))
	p.WaitLoaded()
	s.partByAge(p, schema.Spans, schema.SpanRollups)
	equal(t, "the first report", p.CLI("rebuild", "spans").Succeed(t), "Compared 2 days, and found nothing to repair.\n")

	s.shards[0].SQL("ALTER TABLE span_rollups UPDATE errors = 5 WHERE " + rowsOf(p, "1"))
	s.copyTo(0, schema.Spans.Name, rowsOf(p, "1")) // so one day is on both
	s.shards[1].SQL("ALTER TABLE span_rollups DELETE WHERE " + rowsOf(p, "1"))
	contains(t, "the second report", p.CLI("rebuild", "spans").Succeed(t), "Compared 2 days", now.UTC().Format(time.DateOnly), earlier.UTC().Format(time.DateOnly))
	figures := only(t, p.Figures("from=now-5d", "by=service"))
	equal(t, "the spans and errors", []int{figures.Count, figures.Errors}, []int{3, 0})
	equal(t, "the drafts", s.counts("system.tables", "name LIKE '%_draft_%'"), []string{"0", "0"})
}
