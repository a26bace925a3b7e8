package demo

import (
	"fmt"
	"log/slog"
	"strings"
)

// service is one of the shop's programs.
type service struct {
	name string
	// version runs in production, and next in staging.
	version, next string
	replicas      int  // in each region of production
	writesJSON    bool // rather than OTLP
}

// The names of the services.
const (
	storefront = "storefront"
	cart       = "cart"
	checkout   = "checkout"
	payments   = "payments"
	inventory  = "inventory"
	shipping   = "shipping"
	assistant  = "assistant"
	database   = "database"
	worker     = "worker"
	deployer   = "deployer"
)

func services() []service {
	return []service{
		{storefront, "5.8.1", "5.9.0-rc.2", 3, false},
		{cart, "1.22.0", "1.22.1-rc.1", 2, true},
		{checkout, "3.4.7", "3.5.0-rc.1", 2, false},
		{payments, "2.14.3", "2.15.0-rc.4", 3, false},
		{inventory, "0.31.2", "0.32.0-rc.1", 2, false},
		{shipping, "1.9.4", "1.9.5-rc.1", 1, true},
		{assistant, "0.7.1", "0.8.0-rc.2", 1, false},
		{database, "17.4", "17.4", 1, true},
		{worker, "4.2.0", "4.2.1-rc.3", 1, true},
		{deployer, "0.12.6", "0.12.6", 1, true},
	}
}

// site is one copy of the whole shop.
type site struct {
	environment, region, currency string
	visits                        float64 // each second, over a whole day
	peakHour                      float64 // in UTC
}

const production = "production"

func sites() []site {
	return []site{
		{production, "us-east-1", "USD", 0.57, 21},
		{production, "us-west-2", "USD", 0.33, 24},
		{production, badRegion, "EUR", 0.10, 17}, // small, so that its incident sets it apart even at its busiest hour
		{"staging", "us-east-1", "USD", 0.06, 17},
	}
}

// pod is a running copy of a service.
type pod struct {
	service
	name, node string
	resource   []slog.Attr
}

// deployment is the pods of one version of a service at one site.
type deployment struct {
	site             site
	service, version string
}

// fleet makes each deployment's pods once.
type fleet map[deployment][]*pod

// pods returns those of a version, or of the site's usual one if version is empty.
func (f fleet) pods(at site, name, version string) []*pod {
	key := deployment{at, name, version}
	if f[key] != nil {
		return f[key]
	}
	for _, s := range services() {
		if s.name != name {
			continue
		}
		if at.environment != production {
			s.version, s.replicas = s.next, 1
		}
		if version != "" {
			s.version = version
		}
		f[key] = newPods(at, s)
	}
	return f[key]
}

// collector returns the pod that measures a node.
func (f fleet) collector(at site, node string) *pod {
	key := deployment{site: at, service: node}
	if f[key] == nil {
		f[key] = []*pod{{name: node, node: node, resource: []slog.Attr{
			slog.String("deployment.environment.name", at.environment), slog.String("cloud.region", at.region), slog.String("host.name", node),
		}}}
	}
	return f[key][0]
}

// newPods names pods as Kubernetes does, and the same at every start.
func newPods(at site, s service) (pods []*pod) {
	random := diceFor(at.environment + at.region + s.name + s.version)
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	replicaSet := random.text(alphabet, 9)
	for i := range s.replicas {
		name := s.name + "-" + replicaSet + "-" + random.text(alphabet, 5)
		if s.name == database {
			name = fmt.Sprintf("%s-%s-%d", s.name, at.region, i)
		}
		node := fmt.Sprintf("%s-%s-node-%d", at.environment[:4], strings.ReplaceAll(at.region, "-", ""), 1+random.IntN(4))
		pods = append(pods, &pod{s, name, node, []slog.Attr{
			slog.String("service.name", s.name), slog.String("service.version", s.version),
			slog.String("deployment.environment.name", at.environment), slog.String("cloud.region", at.region),
			slog.String("k8s.pod.name", name), slog.String("host.name", node),
		}})
	}
	return pods
}
