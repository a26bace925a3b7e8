package operation

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

type capturedAttributes []struct {
	Key   string
	Value struct{ StringValue string }
}

func (attributes capturedAttributes) pairs() (pairs []string) {
	for _, a := range attributes {
		pairs = append(pairs, a.Key+"="+a.Value.StringValue)
	}
	return pairs
}

func TestOpenTelemetryDemoCapture(t *testing.T) {
	capture, err := os.ReadFile("../../../shared/data/otel-demo/traces.jsonl")
	if err != nil {
		t.Skip("the capture of the OpenTelemetry demo is not here:", err)
	}
	namer, names := NewNamer(), map[string]bool{}
	for line := range strings.Lines(string(capture)) {
		var request struct {
			ResourceSpans []struct {
				ScopeSpans []struct {
					Spans []struct {
						Name, ParentSpanID string
						Kind               event.SpanKind
						Attributes         capturedAttributes
					}
				}
			}
		}
		if err := json.Unmarshal([]byte(line), &request); err != nil {
			t.Fatal(err)
		}
		for _, resource := range request.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, captured := range scope.Spans {
					s := span(captured.Kind, captured.Name, captured.Attributes.pairs()...)
					if captured.ParentSpanID == "" {
						s = root(s)
					}
					name := namer.Name(1, nil, s)
					names[strings.TrimSpace(fmt.Sprintf("%s %s %s", name.Category, name.Operation, name.Peer))] = true
				}
			}
		}
	}
	if got := strings.Join(slices.Sorted(maps.Keys(names)), "\n"); got != capturedNames {
		t.Errorf("got\n%s", got)
	}
}

const capturedNames = `call GET / frontend-proxy
call GET /api/cart frontend-proxy
call GET /api/data frontend-proxy
call GET /api/products/{id} frontend-proxy
call GET /api/recommendations frontend-proxy
call POST /api/cart frontend-proxy
call POST /api/checkout frontend-proxy
call flagd.evaluation.v1.Service/ResolveBoolean flagd
call oteldemo.AdService/GetAds adservice
call oteldemo.CartService/AddItem cartservice
call oteldemo.CartService/GetCart cartservice
call oteldemo.CartService/GetCart oteldemo.CartService
call oteldemo.CheckoutService/PlaceOrder checkoutservice
call oteldemo.ProductCatalogService/GetProduct productcatalogservice
call oteldemo.ProductCatalogService/ListProducts oteldemo.ProductCatalogService
call oteldemo.RecommendationService/ListRecommendations recommendationservice
call resolve
call router frontend egress frontend
call schema.v1.Service/ResolveBoolean schema.v1.Service
internal
request GET /
request GET /api/cart
request GET /api/data
request GET /api/products/{id}
request GET /api/recommendations
request POST /api/cart
request POST /api/checkout
request flagSync
request flagd.evaluation.v1.Service/EventStream
request flagd.evaluation.v1.Service/ResolveBoolean
request oteldemo.AdService/GetAds
request oteldemo.CheckoutService/PlaceOrder
request oteldemo.ProductCatalogService/GetProduct
request oteldemo.ProductCatalogService/ListProducts
request oteldemo.RecommendationService/ListRecommendations
request resolveBoolean
request schema.v1.Service/EventStream
request schema.v1.Service/ResolveBoolean`
