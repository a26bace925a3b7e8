package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/control/storetest"
)

func TestWhatIsLiveSpansNodes(t *testing.T) {
	t.Parallel()
	database, postgres := harness.HostClickHouse(t, harness.NewAccounts()), storetest.StartPostgres(t)
	nodes := suite.StartNodes(t, 2, postgres.DSN(), database.Args("--outbound-allow", "127.0.0.1")...)
	a, b := nodes[0], nodes[1]
	a.WaitReadable()
	b.WaitReadable()
	spender := withProvider(t, a.In(t), answerChat)
	failure := func(id string) string { return customerEvent(id, "failed", nil) }

	t.Run("a customer's stream", func(t *testing.T) {
		var minter harness.Credential
		a.In(t).Call(http.MethodPost, "/minters", `{"name":"shop"}`).Into(&minter)
		onA, onB := a.In(t).As(minter.Key).Mint("acme", ""), b.In(t).As(minter.Key).Mint("acme", "")
		queries := func() string {
			metrics := a.In(t).Do(harness.Request{Method: http.MethodGet, Path: "/metrics", Secret: a.Token}).OK().Body
			return only(t, regexp.MustCompile(`queries_total{for="customers"} \d+`).FindAllString(metrics, -1))
		}
		before, live := queries(), onA.Stream("")
		beginning := live.LastID
		sendCustomerEvents(t, b.In(t), failure("b1"))
		equal(t, "from the other node", live.Until("b1"), []string{"b1"})
		sendCustomerEvents(t, a.In(t), failure("a1"))
		equal(t, "from its own", live.Until("a1"), []string{"a1"})
		equal(t, "the queries of customers", queries(), before)

		// The ids are a batch's last step, so this holds one back with its rows stored.
		database.SQL("ALTER TABLE plimsoll.activity_ids ADD CONSTRAINT held CHECK 0")
		sendCustomerEvents(t, b.In(t), failure("b2"), failure("b3"))
		harness.Wait(t, "half a batch", func() bool {
			return database.SQL("SELECT toString(count()) FROM plimsoll.activity_feed WHERE project = 1")[0] == "4"
		})
		b.Kill()
		database.SQL("ALTER TABLE plimsoll.activity_ids DROP CONSTRAINT held")
		sendCustomerEvents(t, a.In(t), failure("b3"), failure("a2"))
		equal(t, "while the other is dead", live.Until("a2"), []string{"a2"})
		whileDead := live.LastID
		b.Restart()
		equal(t, "once it is back", live.Until("b3"), []string{"b2", "b3"})

		sendCustomerEvents(t, a.In(t), customerEvent("a3", "succeeded", fields{"milestone": true}))
		equal(t, "resumed on the other node", onB.Stream(whileDead).Until("a3"), []string{"b2", "b3", "a3"})
		again := onB.Stream(beginning)
		equal(t, "from the beginning there", again.Until("a3"), []string{"b1", "a1", "a2", "b2", "b3", "a3"})
		notifications := onB.Get("notifications")
		equal(t, "the notifications", fmt.Sprint(customerColumn(notifications, "id"), customerColumn(notifications, "kind")), "[2 1] [recovery incident]")

		onA.Call(http.MethodPut, "debug", `{"hours":1}`).OK()
		sendCustomerEvents(t, b.In(t), customerEvent("b4", "succeeded", nil))
		equal(t, "in debug mode", again.Until("b4"), []string{"b4"})
		var flood []string // more than is sent between nodes
		for i, hour := 0, time.Now().Add(-time.Hour).Truncate(time.Hour); i < 700; i++ {
			more := fields{"message": strings.Repeat("x ", 1000), "time": hour.Add(time.Duration(i) * time.Second)}
			flood = append(flood, customerEvent(fmt.Sprint(i), "info", more))
		}
		sendCustomerEvents(t, a.In(t), flood...)
		equal(t, "a flood", len(again.Until("699")), len(flood))
		revoked := time.Now()
		a.In(t).Call(http.MethodDelete, fmt.Sprint("/minters/", minter.ID), "").OK()
		equal(t, "after its minter is revoked elsewhere", again.Until(""), nil)
		equal(t, "it ended before a heartbeat", time.Since(revoked) < 10*time.Second, true)
	})

	t.Run("a budget", func(t *testing.T) {
		onA, onB := &llmProject{spender.In(t), spender.provider, t, 0}, &llmProject{b.In(t), spender.provider, t, 0}
		onB.Key = onA.Key
		onB.Do(onB.chat(statedMaximum)).OK()
		budget := onA.budget(fields{"scope": "project", "period": "total", "limit_usd": 0.205})
		onA.waitSpent(budget, "0.01")
		var bursts sync.WaitGroup
		var throughA, throughB map[int]int
		bursts.Go(func() { throughA = onA.burst(30, onA.chat(statedMaximum)) })
		bursts.Go(func() { throughB = onB.burst(30, onB.chat(statedMaximum)) })
		bursts.Wait()
		equal(t, "calls refused", throughA[http.StatusTooManyRequests]+throughB[http.StatusTooManyRequests], 41)
		equal(t, "calls that reached the provider", len(onA.requests()), 20)
		onB.waitSpent(budget, "0.2")
		onB.Set(fmt.Sprint("/llm/budgets/", budget.ID), fields{"scope": "project", "period": "total", "limit_usd": 1})
		onA.Do(onA.chat("")).OK()
	})

	t.Run("a tail", func(t *testing.T) {
		tail := a.In(t).Tail("q=service:shop")
		b.In(t).Send(`{"message":"other","service":"bank"}`, `{"message":"first","service":"shop"}`)
		equal(t, "rows before the first", len(tail.Until("first")), 0)
		b.Kill()
		equal(t, "what it says of a lost node", tail.Skipped(), `{"requests":0,"nodes":1}`)
		b.Restart()
		b.In(t).Send(`{"message":"at once","service":"shop"}`)
		equal(t, "rows before a restarted node's", len(tail.Until("at once")), 0)
		b.Stop()
		a.In(t).Send(`{"message":"last","service":"shop"}`)
		equal(t, "what it says of a node that stops in good order", len(tail.Until("last")), 0)
		b.Restart()
	})

	t.Run("rates, without PostgreSQL", func(t *testing.T) {
		onA, onB := a.In(t), b.In(t)
		onB.WaitReadable()
		onA.Set("/limits", fields{"ingest_bytes_per_second": 1000, "reads_per_minute": 10})
		postgres.Crash()
		admitted := 0
		for _, node := range []*harness.Project{onA, onB} {
			for node.Get("/logs").Status == http.StatusOK {
				admitted++
			}
		}
		if admitted < 10 || admitted >= 20 { // the last of the first node's may not have been heard of
			t.Errorf("%d reads were admitted, want the 10 of one burst", admitted)
		}
		onB.Send(fmt.Sprintf(`{"message":%q}`, strings.Repeat("x ", 300_000)))
		// An empty request spends nothing, so only the other node's can have put this one in debt.
		harness.Wait(t, "the other node to refuse", func() bool { return onA.Do(onA.Ingestion()).Status == http.StatusTooManyRequests })
	})
}
