package api

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Site is how people reach the server.
type Site struct {
	PublicURL      *url.URL       // nil to go by each request
	TrustedProxies []netip.Prefix // the only peers whose X-Forwarded headers count
}

// Visit is where a request came from and where its sender believes the server to be.
type Visit struct {
	Address string // the sender's IP address
	Host    string // with the port, unless that is the scheme's own
	Secure  bool
}

type visitKey struct{}

// WithVisit is for a request that another node has passed on, and has read the visit of.
func WithVisit(ctx context.Context, visit Visit) context.Context {
	return context.WithValue(ctx, visitKey{}, visit)
}

// Visit reads r in the light of the site's settings.
func (s Site) Visit(r *http.Request) Visit {
	if visit, relayed := r.Context().Value(visitKey{}).(Visit); relayed {
		return visit
	}
	peer := parseAddress(r.RemoteAddr)
	visit := Visit{peer.String(), r.Host, r.TLS != nil}
	if s.trusts(peer) {
		visit.Address = s.sender(peer, r.Header).String()
		visit.Host = cmp.Or(firstOf(r.Header, "X-Forwarded-Host"), visit.Host)
		if scheme := firstOf(r.Header, "X-Forwarded-Proto"); scheme != "" {
			visit.Secure = strings.EqualFold(scheme, "https")
		}
	}
	if s.PublicURL != nil {
		return visit.At(s.PublicURL.String())
	}
	// On one of our own pages the browser knows the address, whatever a proxy has made of it. No other site can set these.
	if r.Header.Get("Sec-Fetch-Site") == "same-origin" {
		return visit.At(r.Referer())
	}
	return visit
}

// At returns the visit with the scheme and host of address, if it has them.
func (v Visit) At(address string) Visit {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		v.Host, v.Secure = parsed.Host, parsed.Scheme == "https"
	}
	return v
}

// IsLocal reports whether r came straight to a loopback address. A proxy on this machine need not say that it is one,
// so any sign counts: a setting for it, the site's name as Host, or the HTTP/1.0 of an nginx that was told nothing.
func (s Site) IsLocal(r *http.Request) bool {
	listener, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	if listener == nil || !listener.IP.IsLoopback() || s.PublicURL != nil || len(s.TrustedProxies) > 0 || !r.ProtoAtLeast(1, 1) {
		return false
	}
	host := url.URL{Host: r.Host}
	namesListener := host.Hostname() == "localhost" || parseAddress(host.Hostname()).IsLoopback() || host.Port() == strconv.Itoa(listener.Port)
	return namesListener && r.Header.Get("Forwarded")+r.Header.Get("X-Forwarded-For")+r.Header.Get("X-Real-IP") == ""
}

func (s Site) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(s.TrustedProxies, func(proxies netip.Prefix) bool { return proxies.Contains(address) })
}

// sender follows X-Forwarded-For back from the end, since what is before the first stranger is that stranger's own word.
func (s Site) sender(peer netip.Addr, header http.Header) netip.Addr {
	for _, hop := range slices.Backward(strings.Split(strings.Join(header.Values("X-Forwarded-For"), ","), ",")) {
		address := parseAddress(strings.TrimSpace(hop))
		if !address.IsValid() || !s.trusts(peer) {
			break
		}
		peer = address
	}
	return peer
}

// parseAddress takes an IP address with or without a port.
func parseAddress(text string) netip.Addr {
	withPort, err := netip.ParseAddrPort(text)
	address := withPort.Addr()
	if err != nil {
		address, _ = netip.ParseAddr(text)
	}
	return address.Unmap().WithZone("")
}

func firstOf(header http.Header, name string) string {
	first, _, _ := strings.Cut(header.Get(name), ",")
	return strings.TrimSpace(first)
}

// Origin returns what every link begins with.
func (v Visit) Origin() string {
	if v.Secure {
		return "https://" + v.Host
	}
	return "http://" + v.Host
}

// Hostname returns Host without its port.
func (v Visit) Hostname() string { return (&url.URL{Host: v.Host}).Hostname() }

// pinsHTTPS reports whether to send Strict-Transport-Security. That binds every port of a name for a year, so it is
// only for a site that has its name's own port, and not for a name that every developer shares.
func (v Visit) pinsHTTPS() bool {
	name := strings.TrimSuffix(v.Host, ":443")
	return v.Secure && !strings.Contains(name, ":") && !parseAddress(name).IsValid() && !strings.HasSuffix("."+name, ".localhost")
}

// Cookie returns a cookie that scripts cannot read. A lifetime of 0 deletes it.
func (v Visit) Cookie(name, value string, lifetime time.Duration) *http.Cookie {
	return &http.Cookie{
		Name: v.cookieName(name), Value: value, Path: "/", MaxAge: cmp.Or(int(lifetime/time.Second), -1),
		HttpOnly: true, Secure: v.Secure, SameSite: http.SameSiteLaxMode,
	}
}

// ReadCookie returns the value that Cookie set, or nothing.
func (v Visit) ReadCookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(v.cookieName(name))
	if err != nil { // behind a proxy, not every request shows that the site is HTTPS
		cookie, err = r.Cookie(securePrefix + name)
	}
	if err != nil {
		return ""
	}
	return cookie.Value
}

// securePrefix keeps plain HTTP and sibling domains from setting a cookie.
const securePrefix = "__Host-"

func (v Visit) cookieName(name string) string {
	if v.Secure {
		return securePrefix + name
	}
	return name
}
