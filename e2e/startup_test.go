package e2e

import (
	"net"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

// refusesToStart expects a failure that is explained in one line.
func refusesToStart(t *testing.T, server *harness.Process, explanation ...string) {
	t.Helper()
	if status := server.Wait(t); status <= 0 {
		t.Errorf("got the exit status %d, want a failure", status)
	}
	contains(t, "the complaint", only(t, lines(server.Stderr.String())), explanation...)
}

func TestCredentialsAreShownOnce(t *testing.T) {
	t.Parallel()
	app := suite.Start(t, harness.Options{Data: t.TempDir()})
	contains(t, "the first banner", app.Process().Stdout.String(), app.Data(), app.URL()+"/ingest/logs")
	equal(t, "/healthz and /readyz", []int{app.Status("/healthz"), app.Status("/readyz")}, []int{http.StatusOK, http.StatusOK})
	app.Send(numbered(0, 1)...)
	app.WaitRows(1)
	app.Stop()
	equal(t, "the log of an uneventful run", app.Process().Stderr.String(), "")

	app.Restart()
	lacks(t, "the second banner", app.Process().Stdout.String(), "plk_", "plt_", app.Key, app.Token)
	app.Send(numbered(1, 1)...)
	waitNumbered(t, app.Project, 2)
}

func TestPresetCredentials(t *testing.T) {
	t.Parallel()
	const key, token = "preset_key_1", "preset_token_1"
	app := suite.Start(t, harness.Options{Env: []string{"PLIMSOLL_INGEST_KEY=" + key, "PLIMSOLL_ADMIN_TOKEN=" + token}})
	app.Key, app.Token = key, token
	app.Send(numbered(0, 1)...)
	app.WaitRows(1)
	lacks(t, "the banner", app.Process().Stdout.String(), key, token)
}

func TestFailedStarts(t *testing.T) {
	t.Parallel()
	running := suite.Start(t, harness.Options{})
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Check(t, err)
	t.Cleanup(func() { _ = busy.Close() })
	port, absent := busy.Addr().String(), filepath.Join(t.TempDir(), "absent")
	config := func(text string) []string { return []string{"--config", writeFile(t, "plimsoll.yaml", text)} }

	for name, c := range map[string]struct{ args, env, explanation []string }{
		"folder in use":      {args: []string{"--data", running.Data()}, explanation: []string{running.Data(), "already"}},
		"busy HTTP port":     {args: []string{"--listen", port}, explanation: []string{port, "in use", "--listen"}},
		"busy gRPC port":     {args: []string{"--grpc-listen", port}, explanation: []string{port, "in use", "--grpc-listen"}},
		"wrong engine path":  {args: []string{"--engine", absent}, explanation: []string{absent, "--engine"}},
		"no engine, no npm":  {env: []string{"XDG_CACHE_HOME=" + t.TempDir(), "PATH=" + t.TempDir()}, explanation: []string{"npm", "--engine"}},
		"absent config":      {args: []string{"--config", absent}, explanation: []string{absent}},
		"config not YAML":    {args: config("query-timeout: [5s\n"), explanation: []string{"plimsoll.yaml", "YAML"}},
		"unknown setting":    {args: config("query-timeout: 5s\nlisten-on: x\n"), explanation: []string{"plimsoll.yaml", "line 2", "listen-on"}},
		"URL without scheme": {args: []string{"--public-url", "logs.example.com"}, explanation: []string{"--public-url", "https://"}},
		"URL with a path":    {args: []string{"--public-url", "https://example.com/logs"}, explanation: []string{"--public-url", "root"}},
		"proxy by name":      {args: config("trusted-proxies: [10.0.0.0/8, nginx]\n"), explanation: []string{"trusted-proxies", "nginx"}},
		"half of TLS":        {args: []string{"--tls-cert", absent}, explanation: []string{"--tls-key"}},
		"absent certificate": {args: []string{"--tls-cert", absent, "--tls-key", absent}, explanation: []string{absent, "--tls-cert"}},
		"issuer alone":       {args: []string{"--oidc-issuer", "http://" + port}, explanation: []string{"--oidc-client-id"}},
		"group alone":        {args: []string{"--oidc-group", "sre=admin"}, explanation: []string{"--oidc-issuer"}},
		"unknown role":       {args: []string{"--oidc-group", "sre=owner"}, explanation: []string{"--oidc-group", "sre=owner", "viewer"}},
		"no organisation":    {args: []string{"--oidc-issuer", "http://" + port, "--oidc-client-id", "x", "--oidc-group", "sre=admin organisation=2"}, explanation: []string{"--oidc-group", "organisation 2"}},
		"bad setting":        {args: config("spool-size: plenty\n"), explanation: []string{"spool-size", "plenty"}},
	} {
		t.Run(name, func(t *testing.T) {
			server := suite.Run(t, c.env, harness.ServeArgs(append([]string{"--data", t.TempDir()}, c.args...)...)...)
			refusesToStart(t, server, c.explanation...)
			equal(t, "the standard output", server.Stdout.String(), "")
		})
	}
	running.Send(numbered(0, 1)...)
	running.WaitRows(1)
}

// Only the child finds this out, by when the server listens and has printed its banner.
func TestEngineThatCannotBeLoaded(t *testing.T) {
	t.Parallel()
	library := writeFile(t, "libchdb.so", "text")
	refusesToStart(t, suite.Run(t, nil, harness.ServeArgs("--data", t.TempDir(), "--engine", library)...), library, "did not start")
}

func TestFlagBeatsVariableBeatsConfigFile(t *testing.T) {
	t.Parallel()
	for _, winner := range []string{"file", "variable", "flag"} {
		t.Run(winner, func(t *testing.T) {
			dir := t.TempDir()
			args := harness.ServeArgs("--config", writeFile(t, "plimsoll.yaml", "data: "+filepath.Join(dir, "file")))
			env := []string{"XDG_DATA_HOME=" + dir}
			if winner != "file" {
				env = append(env, "PLIMSOLL_DATA="+filepath.Join(dir, "variable"))
			}
			if winner == "flag" {
				args = append(args, "--data", filepath.Join(dir, "flag"))
			}
			contains(t, "the banner", suite.Run(t, env, args...).Banner(t), filepath.Join(dir, winner)+"\n")
		})
	}
}
