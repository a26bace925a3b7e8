package pricing

import (
	"cmp"
	"strings"
)

// spellings are words by which instrumentations name a vendor, and which the table lacks or gives to another:
// vertex.anthropic.messages is billed by Google.
var spellings = [][2]string{
	{"azure", "azure"}, {"az.ai", "azure"}, {"bedrock", "aws"}, {"vertex", "google"},
	{"x_ai", "x-ai"}, {"togetherai", "together"}, {"fireworks_ai", "fireworks"},
}

// VendorOf returns the price list that an address or a span's provider stands for, or "". Any argument may be empty,
// and baseURL may be a bare host.
func (t *Table) VendorOf(providerName, kind, baseURL string) string {
	id, known := t.addresses.get([3]string{providerName, kind, baseURL})
	if !known {
		key := [3]string{own(providerName), own(kind), own(baseURL)}
		if v := t.vendors().of(fold(key[0]), fold(key[1]), fold(key[2])); v != nil {
			id = v.ID
		}
		t.addresses.put(key, id)
	}
	return id
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func (all vendors) of(name, kind, address string) *vendor {
	if address == "" {
		return cmp.Or(all.called(cmp.Or(kind, name)), all.resembling(cmp.Or(kind, name)))
	}
	if v := all.at(address); v != nil {
		return v
	}
	// An unknown address called "groq" is a way to Groq, but one called "mistral" or "openai" may be anybody's server.
	if v := all.called(name); v != nil && !v.Maker {
		return v
	}
	return nil
}

func (all vendors) at(address string) *vendor {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	address = strings.Replace(address+"/", ":443/", "/", 1)
	return first(all, func(v *vendor) bool {
		found := v.Address.FindStringIndex(address)
		return found != nil && found[0] == 0
	})
}

func (all vendors) called(name string) *vendor {
	for _, spelling := range spellings {
		if strings.Contains(name, spelling[0]) {
			return all.byID(spelling[1])
		}
	}
	return all.byID(withoutAPI(name))
}

func (all vendors) resembling(name string) *vendor {
	return first(all, func(v *vendor) bool { return v.Names.matches(name) || v.Names.matches(withoutAPI(name)) })
}

// withoutAPI makes groq of the AI SDK's groq.chat.
func withoutAPI(name string) string {
	name, _, _ = strings.Cut(name, ".")
	return name
}
