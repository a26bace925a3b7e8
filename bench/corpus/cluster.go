package corpus

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const nodeCount = 24

// kind is a service's job, which decides what it logs and with which attributes.
type kind int

const (
	proxy kind = iota
	web
	rpc
	worker
	daemon
)

type serviceSpec struct {
	name, namespace string
	kind            kind
	nouns           string
}

// serviceSpecs lists the services, busiest first.
func serviceSpecs() []serviceSpec {
	return []serviceSpec{
		{"ingress", "edge", proxy, "product cart order account"},
		{"storefront", "shop", web, "page banner product collection"},
		{"catalog", "shop", rpc, "product variant category brand"},
		{"checkout", "shop", web, "order basket address voucher"},
		{"cart", "shop", web, "cart item bundle wishlist"},
		{"event-router", "data", worker, "event envelope subscription"},
		{"search", "discovery", web, "query facet synonym suggestion"},
		{"inventory", "supply", rpc, "stock reservation warehouse"},
		{"pricing", "shop", rpc, "price discount tier"},
		{"mobile-gateway", "edge", proxy, "device feed order profile"},
		{"payments", "money", rpc, "charge refund payout dispute"},
		{"accounts", "people", web, "account profile preference"},
		{"coredns", "kube-system", daemon, "zone record forwarder"},
		{"recommendations", "discovery", rpc, "candidate embedding ranking"},
		{"order-worker", "shop", worker, "order fulfilment cancellation"},
		{"mailer", "messaging", worker, "email template bounce"},
		{"shipping", "supply", web, "shipment label carrier parcel"},
		{"reviews", "discovery", web, "review rating photo"},
		{"indexer", "discovery", worker, "document segment mapping"},
		{"fraud", "money", rpc, "score rule signal"},
		{"media", "shop", web, "image thumbnail video"},
		{"pgbouncer", "data", daemon, "pool client backend"},
		{"push", "messaging", worker, "notification device campaign"},
		{"tax", "money", rpc, "rate exemption jurisdiction"},
		{"ledger", "money", worker, "entry journal balance"},
		{"support", "people", web, "ticket comment attachment"},
		{"promotions", "shop", rpc, "coupon campaign audience"},
		{"webhooks", "messaging", worker, "delivery endpoint payload"},
		{"kafka", "data", daemon, "partition replica segment"},
		{"returns", "supply", web, "return inspection credit"},
		{"loyalty", "people", rpc, "reward member milestone"},
		{"invoicing", "money", worker, "invoice statement reminder"},
		{"partner-api", "edge", web, "listing offer feed"},
		{"geocoder", "supply", rpc, "location postcode region"},
		{"redis", "data", daemon, "snapshot replica shard"},
		{"exporter", "data", worker, "report extract schedule"},
		{"backoffice", "people", web, "role approval note"},
		{"autoscaler", "kube-system", daemon, "node group workload"},
		{"cert-manager", "kube-system", daemon, "certificate issuer challenge"},
		{"argocd", "platform", daemon, "application manifest revision"},
	}
}

type route struct {
	method, pattern string
	medianMillis    float64
}

type service struct {
	serviceSpec
	repertoire
	routes   []route
	callees  []*service
	replicas [][]*Pod // each replica's pods, in the order that they replace one another
	traced   bool
	failures float64 // the share of its work that fails
}

func newNodes(r random) []string {
	return listOf(nodeCount, func() string { return fmt.Sprintf("ip-10-0-%d-%d.ec2.internal", r.IntN(96), r.IntN(254)+1) })
}

func newServices(r random) []*service {
	nodes := newNodes(r)
	var services, backends []*service
	for rank, spec := range serviceSpecs() {
		s := &service{
			serviceSpec: spec,
			repertoire:  newRepertoire(r, spec),
			routes:      newRoutes(r, spec),
			replicas:    newReplicas(r, spec, nodes, 2+int(24/math.Sqrt(float64(rank+1)))),
			traced:      spec.kind != worker || rank%2 == 0,
			failures:    0.02 + 0.05*r.Float64(),
		}
		services = append(services, s)
		if spec.kind == web || spec.kind == rpc {
			backends = append(backends, s)
		}
	}
	// A service calls only those after it, so that calls never form a cycle.
	for _, s := range services {
		if len(backends) > 0 && backends[0] == s {
			backends = backends[1:]
		}
		s.callees = backends
	}
	return services
}

func newRoutes(r random, spec serviceSpec) []route {
	var routes []route
	add := func(method, pattern string) { routes = append(routes, route{method, pattern, r.logNormal(25, 0.9)}) }
	for noun := range strings.FieldsSeq(spec.nouns) {
		if spec.kind == rpc || spec.kind == worker {
			for _, verb := range someOf(r, []string{"Get", "List", "Update", "Create", "Validate"}, 3) {
				add(verb+capitalized(noun), spec.namespace+"."+noun+".v1")
			}
			continue
		}
		add("GET", "/api/v1/"+noun+"/:id")
		add(anyOf(r, []string{"GET", "POST"}), "/api/v1/"+noun)
		add(anyOf(r, []string{"GET", "PUT", "DELETE"}), "/api/v1/"+noun+"/:id/"+anyOf(r, []string{"status", "history", "details"}))
	}
	return routes
}

// newReplicas rolls out a new release of one service in three, and evicts one pod in ten of the others.
func newReplicas(r random, spec serviceSpec, nodes []string, count int) [][]*Pod {
	first, second := newRelease(r), newRelease(r)
	rollsOut, rolloutAt := r.chance(1.0/3), r.within(Period)
	return listOf(count, func() []*Pod {
		pods := []*Pod{newPod(r, spec, first, nodes, 0)}
		if rollsOut {
			return append(pods, newPod(r, spec, second, nodes, rolloutAt+r.within(5*time.Minute)))
		}
		if r.chance(0.1) {
			return append(pods, newPod(r, spec, first, nodes, r.within(Period)))
		}
		return pods
	})
}

// nameAlphabet is what Kubernetes draws the random parts of names from.
const nameAlphabet = "bcdfghjklmnpqrstvwxz2456789"

type release struct{ version, replicaSet string }

func newRelease(r random) release {
	return release{fmt.Sprintf("%d.%d.%d", 1+r.IntN(4), r.IntN(40), r.IntN(10)), r.text(nameAlphabet, 10)}
}

func newPod(r random, spec serviceSpec, release release, nodes []string, since time.Duration) *Pod {
	name, node := spec.name+"-"+release.replicaSet+"-"+r.text(nameAlphabet, 5), r.IntN(len(nodes))
	return &Pod{Name: name, Service: spec.name, node: node, since: since, Resource: []Attribute{
		{ServiceKey, spec.name},
		{versionKey, release.version},
		{"deployment.environment.name", "production"},
		{"cloud.region", "us-east-1"},
		{"cloud.availability_zone", "us-east-1" + string(rune('a'+node%3))},
		{"k8s.cluster.name", "shop-prod"},
		{NamespaceKey, spec.namespace},
		{"k8s.deployment.name", spec.name},
		{nodeKey, nodes[node]},
		{PodKey, name},
		{uidKey, r.uuid()},
		{ContainerKey, spec.name},
		{imageKey, "registry.example.com/" + spec.namespace + "/" + spec.name},
		{containerIDKey, r.hex(32)},
	}}
}

func (s *service) podAt(r random, at time.Duration) *Pod {
	pods := anyOf(r, s.replicas)
	if last := pods[len(pods)-1]; last.since <= at {
		return last
	}
	return pods[0]
}

func capitalized(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
