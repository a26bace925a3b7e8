package mcp

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	tools := sdk.NewServer(&sdk.Implementation{Name: "server"}, nil)
	addEventTools(tools)
	faulty := client{api: http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("a fault") }), request: httptest.NewRequest(http.MethodPost, "/mcp", nil)}
	near, far := sdk.NewInMemoryTransports()
	if _, err := tools.Connect(context.WithValue(t.Context(), clientKey{}, faulty), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "agent"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = session.Close() }()
	result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "list_projects"})
	if err != nil || !result.IsError || result.Content[0].(*sdk.TextContent).Text != serverFailed {
		t.Errorf("got %+v and %v", result, err)
	}
}
