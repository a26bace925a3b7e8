package main

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/bench/corpus"
)

// alertRule is a rule as the API takes it and shows it.
type alertRule struct {
	Name      string   `json:"name"`
	Kind      string   `json:"kind,omitempty"`
	Signal    string   `json:"signal,omitempty"`
	Q         string   `json:"q,omitempty"`
	Agg       string   `json:"agg,omitempty"`
	By        string   `json:"by,omitempty"`
	PromQL    string   `json:"promql,omitempty"`
	Bad       string   `json:"bad,omitempty"`
	Objective float64  `json:"objective,omitempty"`
	Above     *float64 `json:"above,omitempty"`
	Window    string   `json:"window,omitempty"`
}

var plainWord = regexp.MustCompile(`^[a-z]{4,}$`)

// alertRules returns rules of which no two ask the same. What they search for is taken from rows of the corpus.
func alertRules(seed uint64, count, jobs int) (rules []alertRule) {
	var rows []corpus.Row
	for request := range corpus.Requests(corpus.Config{Seed: seed, Rows: 100_000}) {
		rows = append(rows, request...)
	}
	random := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	byService := map[string][]corpus.Row{}
	for _, row := range rows {
		byService[row.Pod.Service] = append(byService[row.Pod.Service], row)
	}
	services, asked := slices.Sorted(maps.Keys(byService)), map[alertRule]bool{}
	for len(rules) < count {
		name := pick(services...)
		row, service := byService[name][random.IntN(len(byService[name]))], "service:"+name
		words := slices.DeleteFunc(strings.Fields(row.Message), func(word string) bool { return !plainWord.MatchString(word) })
		route, _ := row.Attribute(corpus.RouteKey).(string)
		rule := alertRule{Window: pick("5m", "5m", "10m", "15m")}
		switch share := len(rules) * 100 / count; {
		case share < 20:
			rule.Q = service + " " + pick("level:error", "level:>=warn", "level:warn", "level:error -timeout")
		case share < 45 && len(words) > 0:
			if rule.Q = pick(service, service, service, "level:>=warn") + " " + pick(words...); random.IntN(3) == 0 {
				rule.Q += " " + pick(words...)
			}
		case share < 45, share < 60 && route == "":
			continue
		case share < 60:
			rule.Q, rule.Agg = fmt.Sprintf("%s %s:%q", service, corpus.RouteKey, route), pick("p95", "p99", "avg")+"("+corpus.DurationKey+")"
		case share < 68:
			rule.Q, rule.Agg = service, pick("ratio(level:error)", "ratio("+corpus.StatusKey+":>=500)")
		case share < 73:
			rule.Q, rule.By = service+" level:error", corpus.PodKey
		case share < 78:
			rule.Kind, rule.Q, rule.By = "absence", service, pick("", corpus.PodKey)
		case share < 80:
			rule = alertRule{Kind: "slo", Signal: "logs", Q: service, Objective: 99, Bad: pick("level:error", corpus.StatusKey+":>=500")}
		default:
			rule = alertRule{PromQL: promQLRule(pick, corpus.FleetJob(random.IntN(jobs)))}
		}
		// The corpus has only so many services, so a large count repeats some.
		if asked[rule] && random.IntN(1000) > 0 {
			continue
		}
		if asked[rule], rule.Name = true, fmt.Sprint("rule ", len(rules)); rule.Kind == "" {
			if rule.Above = new(1e12); len(rules)%20 == 0 {
				rule.Above = new(0.0) // so that some fire
			} else if strings.HasPrefix(rule.Agg, "ratio") {
				rule.Above = new(0.999) // one that no ratio can pass is refused
			}
		}
		rules = append(rules, rule)
	}
	return rules
}

func promQLRule(pick func(...string) string, job string) string {
	return strings.NewReplacer("JOB", fmt.Sprintf("job=%q", job), "RANGE", pick("1m", "2m", "5m", "10m")).Replace(pick(
		`sum(rate(http_requests_total{JOB,code=~"5.."}[RANGE])) / sum(rate(http_requests_total{JOB}[RANGE]))`,
		`histogram_quantile(0.99, sum by (le) (rate(http_request_duration_seconds_bucket{JOB}[RANGE])))`,
		`1 - avg by (instance) (rate(node_cpu_seconds_total{JOB,mode="idle"}[RANGE]))`,
		`max_over_time(process_resident_memory_bytes{JOB}[RANGE])`,
		`1 - min_over_time(up{JOB}[RANGE])`,
	))
}
