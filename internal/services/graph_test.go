package services

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// workOf reads "service category peer".
func workOf(text string) work {
	words := append(strings.SplitN(text, " ", 3), "")
	return work{words[0], words[1], words[2]}
}

func used(text string, count int64) usage {
	return usage{work: workOf(text), Traffic: Traffic{Count: count}}
}

func linked(parent, child string, count int64) link {
	return link{parent: workOf(parent), child: workOf(child), Traffic: Traffic{Count: count}}
}

func TestWhereEdgesLead(t *testing.T) {
	fetching := func(u usage) usage {
		u.fetches = true
		return u
	}
	cart := used("cart request", 5)
	answered := []link{linked("web call lb", "cart request", 5)}
	for name, c := range map[string]struct {
		drawing
		want string
	}{
		"an answered call is no host": {drawing{usages: []usage{used("web call lb", 7), cart}, links: answered}, "service:web>service:cart 5"},
		"a gateway leads to each service behind it": {
			drawing{usages: []usage{used("web call lb", 7), cart}, links: append(answered, linked("web call lb", "pay request", 2))},
			"service:web>service:cart 5, service:web>service:pay 2",
		},
		"a service that answers itself": {drawing{usages: []usage{used("cart call lb", 2), cart}, links: []link{linked("cart call lb", "cart request", 2)}}, ""},
		"a peer with a service's name":  {drawing{usages: []usage{used("web call cart.shop.svc.cluster.local", 3), cart}}, "service:web>service:cart 3"},
		"a host that only starts alike": {drawing{usages: []usage{used("web call cart.example", 3), cart}}, "service:web>host:cart.example 3"},
		"a caller that a sample missed": {
			drawing{usages: []usage{used("web call lb", 5), used("job call lb", 1), cart}, links: answered, partial: true},
			"service:web>service:cart 5, service:job>service:cart 1",
		},
		"a restricted reader":       {drawing{usages: []usage{used("web call payroll", 3), used("web call a.example", 1)}, restricted: true}, "service:web>other: 4"},
		"a service that only polls": {drawing{usages: []usage{fetching(used("mail queue sqs q", 4))}}, "queue:sqs q>service:mail 4"},
		"one that polls and handles": {
			drawing{usages: []usage{fetching(used("mail queue sqs q", 90)), used("mail request sqs q", 4)}}, "queue:sqs q>service:mail 4",
		},
		"a consumer that names no queue": {
			drawing{usages: []usage{used("web queue sqs q", 5), cart}, links: []link{linked("web queue sqs q", "cart request", 5)}},
			"queue:sqs q>service:cart 5, service:web>queue:sqs q 5",
		},
		"an exchange before a queue": {
			drawing{usages: []usage{used("web queue mq x", 3), used("mail request mq q", 1)}, links: []link{linked("web queue mq x", "mail request mq q", 1)}},
			"service:web>queue:mq x 3, queue:mq q>service:mail 1, queue:mq x>queue:mq q 1",
		},
	} {
		_, edges, _ := c.graph().lists(1)
		var got []string
		for _, e := range edges {
			got = append(got, fmt.Sprintf("%s>%s %d", e.From, e.To, e.Count))
		}
		if got := strings.Join(got, ", "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestALargeMapKeepsItsServicesAndTheBusiestHosts(t *testing.T) {
	var d drawing
	for n := range int64(2 * maxNodes) {
		d.usages = append(d.usages, used(fmt.Sprint("crawler call site", n), n+1))
	}
	nodes, edges, truncated := d.graph().lists(1)
	if len(nodes) != maxNodes || len(edges) != maxNodes-1 || !truncated || nodes[0].Name != "crawler" || nodes[1].Count != 2*maxNodes {
		t.Errorf("got %d nodes from %v on, %d edges and truncated=%t", len(nodes), nodes[:2], len(edges), truncated)
	}
}

func TestASampleIsEvenAndWithinItsBudget(t *testing.T) {
	sampled := func(count int, each int64) sample {
		minutes := make([]minuteCount, count)
		for i := range minutes {
			minutes[i] = minuteCount{int64(i), each, each}
		}
		return sampleOf(minutes, 1000)
	}
	if s := sampled(100, 10); !s.isWhole() {
		t.Errorf("what fits the budget was sampled: %v", s)
	}
	if s := sampled(100, 100); !slices.Equal(s.minutes, []int64{10, 30, 50, 70, 90}) || s.oneIn != 1 {
		t.Errorf("of ten times the budget: %v", s)
	}
	if s := sampled(3, 4500); !slices.Equal(s.minutes, []int64{1}) || s.oneIn != 5 {
		t.Errorf("of minutes that each exceed the budget: %v", s)
	}
}
