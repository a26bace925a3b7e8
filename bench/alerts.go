package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"net/http"
	"net/url"
	"runtime"
	"time"

	"github.com/plimsoll/plimsoll/bench/corpus"
	"github.com/plimsoll/plimsoll/bench/system"
	"github.com/plimsoll/plimsoll/bench/usage"
)

const (
	alertsSignal = "alerts"
	alertsPath   = "/api/v1/projects/1/alerts"
	// The longest window of the rules, and their longest range in PromQL.
	alertLogs, alertSamples = time.Hour, 15 * time.Minute
	evaluationsMetric       = `plimsoll_alert_evaluations_total{outcome="answered"}`
	queriesMetric           = `plimsoll_clickhouse_queries_total{for="operators"}`
	mostCoreForAlerts       = 25 // percent, for 1,000 rules
)

// minutes is what a server did in each of some minutes, on average.
type minutes struct{ corePercent, evaluations, queries float64 }

// runAlerts measures the same steady load without rules and with them.
func runAlerts(ctx context.Context, o options) error {
	contestants, err := build(ctx, o, o.formats[0])
	if err != nil {
		return err
	}
	c := contestants[0]
	return c.onEmptyFolder(ctx, func(server system.Server) error {
		tree, err := c.readyTree(ctx, server)
		if err != nil {
			return err
		}
		portal := system.NewPortal(server)
		fleet := corpus.NewFleet(corpus.FleetConfig{Seed: o.seed, Targets: o.series / corpus.SeriesPerTarget, Start: time.Now().Add(-alertSamples)})
		return alongside(ctx, func(ctx context.Context) error {
			return alongside(ctx,
				func(ctx context.Context) error { return writeScrapes(ctx, portal, fleet) },
				func(ctx context.Context) error { return c.trickle(ctx, server, o.seed) })
		}, func(ctx context.Context) error {
			if err := c.sendLastHour(ctx, server, o.seed); err != nil {
				return err
			}
			return measureAlerts(ctx, portal, tree, alertRules(o.seed, o.rules, max(1, fleet.Targets/10)), o)
		})
	})
}

// sendLastHour sends what trickle would have in the hour before.
func (c *contestant) sendLastHour(ctx context.Context, server system.Server, seed uint64) error {
	log.Printf("%s: loading", c.name)
	end := time.Now()
	for request := range corpus.Requests(corpus.Config{Seed: seed + 1, Rows: int(alertLogs/lightInterval) * lightRows, End: end}) {
		for i := range request {
			request[i].Time = end.UnixNano() - (end.UnixNano()-request[i].Time)/int64(corpus.Period/alertLogs)
		}
		body, _ := c.format.Encode(request)
		if err := server.Send(ctx, body); err != nil {
			return err
		}
	}
	return nil
}

// writeScrapes sends each round of scrapes once its time has passed, until ctx ends.
func writeScrapes(ctx context.Context, portal *system.Portal, fleet *corpus.Fleet) error {
	for due := fleet.Start.Add(corpus.ScrapeInterval); pause(ctx, time.Until(due)) == nil; due = due.Add(corpus.ScrapeInterval) {
		for _, request := range fleet.Scrape() {
			if err := portal.RemoteWrite(context.WithoutCancel(ctx), request); err != nil {
				return err
			}
		}
	}
	return nil
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err()
}

func measureAlerts(ctx context.Context, portal *system.Portal, tree usage.Tree, rules []alertRule, o options) error {
	log.Print("waiting for merges, then measuring without rules")
	if err := errors.Join(portal.AwaitLoaded(ctx), pause(ctx, 30*time.Second)); err != nil {
		return err
	}
	without, err := measureMinutes(ctx, portal, tree, o.alertMinutes)
	if err != nil {
		return err
	}
	log.Printf("adding %d rules, then measuring with them", len(rules))
	for _, rule := range rules {
		body, _ := json.Marshal(rule) // its numbers are finite
		if err := portal.Ask(ctx, "", http.MethodPost, alertsPath, string(body), nil); err != nil {
			return err
		}
	}
	// Rules are due at half past each minute, so each measured minute has one whole round.
	if err := pause(ctx, time.Until(time.Now().Add(time.Minute).Truncate(time.Minute).Add(25*time.Second))); err != nil {
		return err
	}
	with, err := measureMinutes(ctx, portal, tree, o.alertMinutes)
	if err != nil {
		return err
	}
	checked, err := checkAlerts(ctx, portal)
	if int(math.Round(with.evaluations*float64(o.alertMinutes))) != len(rules)*o.alertMinutes {
		err = errors.Join(err, fmt.Errorf("%.1f evaluations a minute, of %d rules", with.evaluations, len(rules)))
	}
	cost := with.corePercent - without.corePercent
	fmt.Printf("%d rules, %d log rows a second, %d series, seed %d, %d cores (%s/%s); over %d minutes each.\n\n",
		len(rules), lightRows*int(time.Second/lightInterval), o.series, o.seed, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, o.alertMinutes)
	fmt.Printf("| | Without rules | With them |\n|---|--:|--:|\n| %% of a core, ClickHouse included | %.1f | %.1f |\n", without.corePercent, with.corePercent)
	fmt.Printf("| Evaluations a minute | %.0f | %.0f |\n| Queries of ClickHouse a minute | %.0f | %.0f |\n\n", without.evaluations, with.evaluations, without.queries, with.queries)
	fmt.Printf("The rules take %.1f%% of a core; the target for 1,000 is under %d%%. The values of %d were checked.\n", cost, mostCoreForAlerts, checked)
	if o.serve && err == nil {
		log.Printf("serving until interrupted\n%s", portal)
		<-ctx.Done()
	}
	return err
}

func measureMinutes(ctx context.Context, portal *system.Portal, tree usage.Tree, count int) (minutes, error) {
	var totals [2]minutes
	for i := range totals {
		if err := pause(ctx, time.Duration(i*count)*time.Minute); err != nil {
			return minutes{}, err
		}
		seconds, cpuErr := tree.CPUSeconds()
		evaluations, evaluationsErr := portal.Metric(ctx, evaluationsMetric)
		queries, queriesErr := portal.Metric(ctx, queriesMetric)
		if err := errors.Join(cpuErr, evaluationsErr, queriesErr); err != nil {
			return minutes{}, err
		}
		totals[i] = minutes{100 * seconds / 60 / float64(count), evaluations / float64(count), queries / float64(count)}
	}
	return minutes{totals[1].corePercent - totals[0].corePercent, totals[1].evaluations - totals[0].evaluations, totals[1].queries - totals[0].queries}, nil
}

// checkAlerts expects no rule to have failed, and each threshold without groups to have the value that its own query gives.
func checkAlerts(ctx context.Context, portal *system.Portal) (checked int, _ error) {
	var list struct {
		Rows []struct {
			alertRule
			State, Error string
			Value        *float64
			Evaluated    time.Time
		}
	}
	if err := portal.Ask(ctx, "", http.MethodGet, alertsPath, "", &list); err != nil {
		return 0, err
	}
	for _, rule := range list.Rows {
		if rule.Error != "" || rule.State == "waiting" || rule.Kind == "promql" && rule.State == "no_data" {
			return checked, fmt.Errorf("%s is %s: %s", rule.Name, rule.State, rule.Error)
		}
		if rule.Kind != "threshold" || rule.By != "" {
			continue
		}
		window, _ := time.ParseDuration(rule.Window) // alertRules wrote it
		asked := url.Values{"q": {rule.Q}, "agg": {rule.Agg}, "from": {rule.Evaluated.Add(-window).Format(time.RFC3339)}, "to": {rule.Evaluated.Format(time.RFC3339)}}
		var stats struct {
			Rows []struct{ Values map[string]*float64 }
		}
		if err := portal.Ask(ctx, "", http.MethodGet, "/api/v1/projects/1/logs/stats?"+asked.Encode(), "", &stats); err != nil {
			return checked, err
		}
		got, want := rule.Value, stats.Rows[0].Values[rule.Agg]
		if (got == nil) != (want == nil) || got != nil && math.Abs(*got-*want) > 1e-9*math.Abs(*want) {
			both, _ := json.Marshal([]*float64{got, want})
			return checked, fmt.Errorf("%s, %s of %s: its value and its own query's are %s", rule.Name, rule.Agg, rule.Q, both)
		}
		checked++
	}
	return checked, nil
}
