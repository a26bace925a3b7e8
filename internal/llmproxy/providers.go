package llmproxy

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/dialect"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/outbound"
)

// Far more than there are vendors, and all are kept in memory.
const maxProviders = 200

var (
	// Each kind is also the name of a provider that needs no set-up.
	officialAddresses = map[dialect.Kind]string{
		dialect.OpenAI:    "https://api.openai.com",
		dialect.Anthropic: "https://api.anthropic.com",
		dialect.Gemini:    "https://generativelanguage.googleapis.com",
	}
	nameForm   = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)
	apiKeyForm = regexp.MustCompile(`^[!-~]*$`)
)

// provider is an upstream, ready for use. A change replaces it whole.
type provider struct {
	control.Provider
	base   *url.URL
	vendor string
	apiKey string

	takesStreamOptions atomic.Bool
}

func (p *provider) kind() dialect.Kind { return dialect.Kind(p.Kind) }
func (p *provider) isSaved() bool      { return p.Project != 0 }
func (p *provider) keyIsLost() bool    { return p.SealedKey != "" && p.apiKey == "" }

// ProvidersConfig is what Providers depend on.
type ProvidersConfig struct {
	Store     *control.Store
	Guard     outbound.Guard
	SecretKey string
	// VendorOf names the price list of an upstream.
	VendorOf func(name, kind, baseURL string) string
}

// Providers is every project's upstreams: in the row store, and in memory for calls.
type Providers struct {
	config  ProvidersConfig
	sealer  control.Sealer
	builtIn map[string]*provider

	saving sync.Mutex // held across a write to the row store, for which calls must not wait
	mutex  sync.RWMutex
	saved  map[event.ProjectID]map[string]*provider
}

// OpenProviders reads the providers and decrypts their credentials.
func OpenProviders(ctx context.Context, config ProvidersConfig) (*Providers, error) {
	sealer, err := control.NewSealer(config.SecretKey, sealPurpose)
	if err != nil {
		return nil, err
	}
	all := &Providers{config: config, sealer: sealer, builtIn: map[string]*provider{}, saved: map[event.ProjectID]map[string]*provider{}}
	for kind, address := range officialAddresses {
		p, err := all.prepare(control.Provider{Name: string(kind), Kind: string(kind), BaseURL: address})
		if err != nil {
			return nil, err
		}
		all.keep(p)
	}
	config.Store.Follow(control.AboutProviders, all.reload)
	return all, all.reload(ctx)
}

// reload keeps those that have not changed, with what has been learnt of them.
func (all *Providers) reload(ctx context.Context) error {
	all.saving.Lock()
	defer all.saving.Unlock()
	stored, err := all.config.Store.Providers(ctx)
	if err != nil {
		return fmt.Errorf("read the LLM providers: %w", err)
	}
	fresh := Providers{saved: map[event.ProjectID]map[string]*provider{}}
	for _, row := range stored {
		p := all.find(row.Project, row.Name)
		if p == nil || p.Provider != row {
			if p, err = all.prepare(row); err != nil {
				return fmt.Errorf("read the LLM provider %s: %w", row.Name, err)
			}
			if p.keyIsLost() {
				slog.WarnContext(ctx, lostKeyAdvice(p), "project", p.Project)
			}
		}
		fresh.keep(p)
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.saved = fresh.saved
	return nil
}

func lostKeyAdvice(p *provider) string {
	return fmt.Sprintf("the API key of the provider %q cannot be decrypted, because the server's secret key has changed; "+
		"restore PLIMSOLL_SECRET_KEY or the data folder's secret-key, or save the provider's api_key again", p.Name)
}

func (all *Providers) prepare(row control.Provider) (*provider, error) {
	base, err := url.Parse(row.BaseURL)
	p := &provider{Provider: row, base: base, vendor: all.config.VendorOf(row.Name, row.Kind, row.BaseURL)}
	if row.SealedKey != "" {
		p.apiKey = all.sealer.Open(row.SealedKey, binding(row))
	}
	return p, err
}

func (all *Providers) keep(p *provider) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	switch {
	case !p.isSaved():
		all.builtIn[p.Name] = p
	case all.saved[p.Project] == nil:
		all.saved[p.Project] = map[string]*provider{p.Name: p}
	default:
		all.saved[p.Project][p.Name] = p
	}
}

// find returns nil for an unknown name.
func (all *Providers) find(project event.ProjectID, name string) *provider {
	all.mutex.RLock()
	defer all.mutex.RUnlock()
	return cmp.Or(all.saved[project][name], all.builtIn[name])
}

// list returns what the project has saved, by name.
func (all *Providers) list(project event.ProjectID) []*provider {
	all.mutex.RLock()
	defer all.mutex.RUnlock()
	return slices.SortedFunc(maps.Values(all.saved[project]), func(a, b *provider) int { return cmp.Compare(a.Name, b.Name) })
}

// save adds or replaces a provider. A nil apiKey keeps the stored one.
func (all *Providers) save(ctx context.Context, row control.Provider, apiKey *string) (_ *provider, err error) {
	if !nameForm.MatchString(row.Name) {
		return nil, invalid("a provider's name is up to 64 letters, digits, '.', '_' and '-', and begins with a letter or digit")
	}
	if row.BaseURL, err = cleanBaseURL(cmp.Or(strings.TrimSpace(row.BaseURL), officialAddresses[dialect.Kind(row.Kind)]), all.config.Guard); err != nil {
		return nil, err
	}
	all.saving.Lock()
	defer all.saving.Unlock()
	old := all.find(row.Project, row.Name)
	switch {
	case (old == nil || !old.isSaved()) && len(all.list(row.Project)) >= maxProviders:
		err = invalid("a project has at most %d providers; delete one first", maxProviders)
	case apiKey != nil:
		row.SealedKey, err = all.sealKey(row, strings.TrimSpace(*apiKey))
	case old == nil || old.SealedKey == "":
	case old.BaseURL != row.BaseURL:
		err = invalid("the stored API key is only for %s; give api_key with the new base_url, or an empty one for none", old.BaseURL)
	default:
		row.SealedKey = old.SealedKey
	}
	if err != nil {
		return nil, err
	}
	p, err := all.prepare(row)
	if err == nil {
		err = all.config.Store.SaveProvider(ctx, row)
	}
	if err != nil {
		return nil, err
	}
	all.keep(p)
	return p, nil
}

func (all *Providers) sealKey(row control.Provider, apiKey string) (string, error) {
	switch {
	case apiKey == "":
		return "", nil
	case !apiKeyForm.MatchString(apiKey):
		return "", invalid("api_key must be the key alone, in ASCII without spaces")
	case all.config.Store.IsSecret(apiKey):
		return "", invalid("api_key must be the provider's key, and this is one of Plimsoll's")
	}
	return all.sealer.Seal(apiKey, binding(row)), nil
}

func (all *Providers) remove(ctx context.Context, project event.ProjectID, name string) error {
	all.saving.Lock()
	defer all.saving.Unlock()
	if err := all.config.Store.DeleteProvider(ctx, project, name); err != nil {
		return err
	}
	all.mutex.Lock()
	defer all.mutex.Unlock()
	delete(all.saved[project], name)
	return nil
}

func invalid(format string, args ...any) error {
	return control.InvalidError(fmt.Sprintf(format, args...))
}
