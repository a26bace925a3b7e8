package pricing

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// naming is what a call says of its model.
type naming struct{ vendor, answered, requested string }

func namingOf(call *event.Call) naming { return naming{billerOf(call), call.Model, call.RequestModel} }

// billerOf distrusts a span that says openai, as OpenAI's client does of any server. OpenAI's closed models have its price even so.
func billerOf(call *event.Call) string {
	if call.Witness != event.ByProxy && call.Vendor == "openai" {
		return ""
	}
	return call.Vendor
}

// identity is what a naming comes to.
type identity struct {
	model *model // nil if it is not listed
	// resold says that the price is another vendor's, whose tiers do not carry over.
	resold bool
	doubt  string
	// names are those by which an override finds it, in lower case, the closest first.
	names []string
}

var (
	// A version of one digit, as in claude-opus-4-5, is another model and no snapshot.
	snapshot    = regexp.MustCompile(`[-@](\d{8}|\d{4}-\d\d-\d\d|\d{3,4}|latest)$`)
	compactDate = regexp.MustCompile(`-(20\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(-|:|$)`)
	// What routers and clouds put after a model's name: OpenRouter's :free, Bedrock's -v1:0.
	hostSuffix = regexp.MustCompile(`^(:.*|-v\d+(:.*)?)?$`)
	// What gateways and Google's paths put before it.
	routePrefix = regexp.MustCompile(`^(.*/)?models/|^(openai|azure|anthropic|google|gemini|vertex_ai|x-ai|xai)/`)
)

// closedModels are the starts of the names of models that nobody can host themselves, with their makers.
// Whatever address such a model answers from, its maker is paid. The first that fits holds.
var closedModels = [][2]string{
	{"gpt-oss", ""}, {"gpt-", "openai"}, {"chatgpt-", "openai"}, {"ft:gpt-", "openai"}, {"o1", "openai"}, {"o3", "openai"}, {"o4", "openai"},
	{"codex-", "openai"}, {"computer-use", "openai"}, {"text-embedding-", "openai"}, {"whisper-1", "openai"},
	{"claude-", "anthropic"}, {"gemini-", "google"}, {"grok-", "x-ai"},
}

func (t *Table) identify(n naming) *identity {
	found, known := t.identities.get(n)
	if !known {
		n = naming{own(n.vendor), own(n.answered), own(n.requested)}
		found = t.vendors().identify(n.vendor, fold(cmp.Or(n.answered, n.requested)), fold(n.requested))
		t.identities.put(n, found)
	}
	return found
}

// identify goes by the model that answered. The requested one stands in only where it is the same by another name,
// for a gateway may answer a request for one model with any other.
func (all vendors) identify(vendorID, answered, requested string) *identity {
	found, asked := all.find(vendorID, answered), all.find(vendorID, requested)
	sameFamily := family(answered) == family(requested)
	replaced := asked.model != nil && asked.model != found.model && !sameFamily
	switch {
	case asked.model != nil && asked.doubt == "" && isFullerName(requested, answered):
		found, replaced = asked, false
	case asked.model != nil && found.model == nil && sameFamily:
		found = asked
		found.doubt = "this snapshot is not listed, so it has the price of the model that was requested"
	}
	found.names = []string{answered, family(answered)}
	if requested != "" && !replaced {
		found.names = append(found.names, requested)
	}
	found.names = slices.Compact(found.names)
	return &found
}

func family(name string) string {
	return snapshot.ReplaceAllString(routePrefix.ReplaceAllString(name, ""), "")
}

func isFullerName(full, name string) bool {
	before, after, contains := strings.Cut(full, name)
	return contains && hostSuffix.MatchString(after) && (before == "" || strings.HasSuffix(before, "/") || strings.HasSuffix(before, "."))
}

func (all vendors) find(vendorID, name string) identity {
	v, bare := all.byID(vendorID), routePrefix.ReplaceAllString(name, "")
	if m := cmp.Or(all.soldBy(v, name), all.soldBy(v, bare)); m != nil {
		return identity{model: m, resold: m.vendor != v.ID}
	}
	m := all.soldBy(all.makerOf(bare), bare)
	if m != nil && v != nil {
		return identity{model: m, resold: true, doubt: "the provider's list lacks this model, so it has its maker's price"}
	}
	return identity{model: m}
}

func (all vendors) makerOf(name string) *vendor {
	for _, closed := range closedModels {
		if strings.HasPrefix(name, closed[0]) {
			return all.byID(closed[1])
		}
	}
	return nil
}

func (all vendors) soldBy(v *vendor, name string) *model {
	if v == nil || name == "" {
		return nil
	}
	for _, spelling := range slices.Compact([]string{name, compactDate.ReplaceAllString(name, "-$1-$2-$3$4")}) {
		for _, id := range slices.Concat([]string{v.ID}, v.Fallbacks) {
			if m := first(all.byID(id).Models, func(m *model) bool { return m.Match.matches(spelling) }); m != nil {
				return m
			}
		}
	}
	return nil
}
