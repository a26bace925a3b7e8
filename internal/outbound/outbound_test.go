package outbound_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/plimsoll/plimsoll/internal/outbound"
)

// These tests dial only their own listeners. Every other address is given to the checks alone.

func TestCheck(t *testing.T) {
	for kind, addresses := range map[string]string{
		"":                  "8.8.8.8 172.32.0.1 100.128.0.1 2606:4700::1111 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1",
		"loopback":          "127.0.0.1 127.255.0.3 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1 2002:7f00:1::",
		"unspecified":       "0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0",
		"private":           "10.0.0.1 172.16.0.1 192.168.1.1 fd00:ec2::254 fec0::1 ::ffff:10.0.0.1 64:ff9b:1::1",
		"link-local":        "169.254.169.254 fe80::1 fe80::1%eth0 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe",
		"carrier-grade NAT": "100.64.0.1 100.100.100.200 ::ffff:100.127.255.255",
		"reserved":          "224.0.0.1 255.255.255.255 ff02::1 192.0.0.192 ::127.0.0.1 ::ffff:0:7f00:1 168.63.129.16",
	} {
		for address := range strings.FieldsSeq(addresses) {
			got := ""
			if blocked, is := errors.AsType[*outbound.BlockedError](outbound.Guard{}.Check(netip.MustParseAddr(address))); is {
				got = blocked.Kind
			}
			if got != kind {
				t.Errorf("%s is %q, want %q", address, got, kind)
			}
		}
	}
}

func TestCheckHost(t *testing.T) {
	guard := outbound.Guard{Allow: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}}
	for host, want := range map[string]string{
		"api.example.com": "", "10.1.2.3": "", "::ffff:10.1.2.3": "", "ollama": "",
		"10.2.0.1": "PLIMSOLL_OUTBOUND_ALLOW", "LocalHost.": "loopback", "a.localhost": "loopback",
		"2130706433": "usual form", "0x7f000001": "usual form", "127.1": "usual form",
	} {
		if err := guard.CheckHost(host); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", host, err, want)
		}
	}
}

func TestTransport(t *testing.T) {
	var hits atomic.Int32
	listen := func(name string) *httptest.Server {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			hits.Add(1)
			_, _ = io.WriteString(w, name)
		}))
		t.Cleanup(server.Close)
		return server
	}
	target, proxy := listen("target"), listen("proxy")
	proxyURL, _ := url.Parse(proxy.URL)
	loopback := outbound.Guard{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}}
	for _, c := range []struct {
		guard outbound.Guard
		proxy *url.URL
		want  string
	}{{outbound.Guard{}, nil, ""}, {outbound.Guard{}, proxyURL, ""}, {loopback, nil, "target"}, {loopback, proxyURL, "proxy"}} {
		for _, address := range []string{target.URL, strings.Replace(target.URL, "127.0.0.1", "localhost", 1)} {
			hits.Store(0)
			reply, err := (&http.Client{Transport: outbound.NewTransport(c.guard, http.ProxyURL(c.proxy))}).Get(address)
			if _, blocked := errors.AsType[*outbound.BlockedError](err); blocked != (c.want == "") || blocked && hits.Load() > 0 {
				t.Fatalf("%s by %v under %v: %v after %d requests", address, c.proxy, c.guard, err, hits.Load())
			}
			if err == nil {
				if body, _ := io.ReadAll(reply.Body); string(body) != c.want {
					t.Errorf("%s by %v reached the %s", address, c.proxy, body)
				}
				_ = reply.Body.Close()
			}
		}
	}
}
