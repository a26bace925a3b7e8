package corpus

import (
	"math"
	"slices"
	"strings"
	"time"
)

const (
	tracedServices = 20
	// releaseInterval is the mean time between a service's releases.
	releaseInterval = 18 * time.Hour
)

// program is a service that sends spans.
type program struct {
	serviceSpec
	language  language
	names     convention
	stacks    []string
	endpoints []*endpoint
	replicas  [][]*instance // each replica's present pod, and those that will replace it
}

// instance is a pod, with the spans that its SDK has yet to export.
type instance struct {
	*Pod
	address  string
	resource []byte
	scopes   *[libraryCount][]byte
	pending  [libraryCount][]byte
	spans    int
	phase    int // the second of exportInterval in which it exports
	gateway  int
}

// endpoint is a route, a method or a topic, with the work that a request to it may cause.
type endpoint struct {
	*site
	route
	program *program
	steps   []step
}

// step is a child span, which is repeated up to most times in a share of the requests.
type step struct {
	*site
	callee *endpoint // nil if the other side is not traced
	share  float64
	most   int
}

// newPrograms plans the last service first, since a service calls only those after it.
func newPrograms(r random, length time.Duration) []*program {
	specs := slices.DeleteFunc(serviceSpecs(), func(spec serviceSpec) bool { return spec.kind == daemon })[:tracedServices]
	nodes := newNodes(r)
	var programs []*program
	for rank, spec := range slices.Backward(specs) {
		p := &program{serviceSpec: spec, language: language(rank % languageCount)}
		p.names = conventionOf(p.language)
		p.stacks = listOf(12, author{random: r, spec: spec, nouns: strings.Fields(spec.nouns), language: p.language}.stack)
		p.deploy(r, nodes, rank, length)
		for i, route := range newRoutes(r, spec) {
			e := p.newEndpoint(r, route, i)
			e.steps = p.plan(r, programs)
			p.endpoints = append(p.endpoints, e)
		}
		programs = slices.Insert(programs, 0, p)
	}
	return programs
}

func (p *program) deploy(r random, nodes []string, rank int, length time.Duration) {
	p.replicas = make([][]*instance, 2+int(4/math.Sqrt(float64(rank+1))))
	scopes := p.language.scopes(p.name)
	for at := time.Duration(0); at < length; at += 10*time.Minute + time.Duration(r.ExpFloat64()*float64(releaseInterval)) {
		release := newRelease(r)
		for i := range p.replicas {
			pod := newPod(r, p.serviceSpec, release, nodes, at+r.within(5*time.Minute))
			pod.Resource = append(pod.Resource, p.language.detected(r, pod)...)
			p.replicas[i] = append(p.replicas[i], &instance{
				Pod: pod, address: podAddress(r), resource: encodeAttributes(resourceAttributesField, pod.Resource...), scopes: scopes,
				phase: r.IntN(exportInterval), gateway: rank % gatewayCount,
			})
		}
	}
}

// instanceAt must be asked in order of time.
func (p *program) instanceAt(r random, at time.Duration) *instance {
	pods := &p.replicas[r.IntN(len(p.replicas))]
	for len(*pods) > 1 && (*pods)[1].since <= at {
		*pods = (*pods)[1:]
	}
	return (*pods)[0]
}

func (p *program) plan(r random, later []*program) []step {
	if p.kind == proxy {
		callee := anyEndpoint(r, later, web)
		return []step{{p.caller(callee), callee, 0.9, 1}}
	}
	return listOf(1+r.IntN(5), func() step {
		s := step{share: 1, most: 1}
		if r.chance(0.4) {
			s.share = 0.2 + 0.7*r.Float64()
		}
		if r.chance(0.1) {
			s.most = 2 + r.IntN(7)
		}
		draw := r.Float64()
		switch {
		case draw < 0.2:
			s.callee = anyEndpoint(r, later, rpc)
		case draw < 0.25:
			s.callee = anyEndpoint(r, later, web)
		case draw < 0.31:
			s.callee = anyEndpoint(r, later, worker)
		}
		switch noun := anyOf(r, strings.Fields(p.nouns)); {
		case s.callee != nil:
			s.site = p.caller(s.callee)
		case draw < 0.58:
			s.site = p.statement(r, noun)
		case draw < 0.76:
			s.site = p.cacheCommand(r, noun)
		case draw < 0.81:
			s.site = p.httpClient("api."+inventWord(r, 2)+".example.com", 443, route{"POST", "/v2/" + noun + "s/:id", r.logNormal(90, 0.6)})
		default:
			s.site = p.function(r, noun)
		}
		return s
	})
}

// anyEndpoint returns nil if no program is of that kind.
func anyEndpoint(r random, programs []*program, of kind) *endpoint {
	programs = slices.DeleteFunc(slices.Clone(programs), func(p *program) bool { return p.kind != of })
	if len(programs) == 0 {
		return nil
	}
	return popular(r, popular(r, programs).endpoints)
}
