package e2e

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plimsoll/plimsoll/e2e/harness"
	"github.com/plimsoll/plimsoll/internal/programtest"
)

// syslogAddress reads the banner. transport is UDP, TCP or TLS.
func syslogAddress(app *harness.App, transport string) string {
	return regexp.MustCompile(`Syslog/` + transport + ` +(\S+)`).FindStringSubmatch(app.Process().Stdout.String())[1]
}

func needLogger(t *testing.T) {
	if version, _ := exec.Command("logger", "--version").Output(); !strings.Contains(string(version), "util-linux") {
		programtest.Lacking(t, "util-linux's logger")
	}
}

func TestSyslogFromLogger(t *testing.T) {
	t.Parallel()
	needLogger(t)
	app := suite.Start(t, harness.Options{Args: []string{"--syslog-udp", "127.0.0.1:0", "--syslog-tcp", "127.0.0.1:0", "--syslog-zone", "America/Phoenix"}})
	began, sent := time.Now().Truncate(time.Second), 0
	for _, transport := range [][]string{{"UDP", "--udp"}, {"TCP", "--tcp"}, {"TCP", "--tcp", "--octet-count"}} {
		for _, format := range [][]string{
			{"--rfc3164"},
			{"--rfc5424", "--msgid", "PAID", "--sd-id", "order@32473", "--sd-param", `note="a \"b\" \]"`},
			{"--rfc5424=notime,nohost"},
		} {
			host, port, _ := net.SplitHostPort(syslogAddress(app, transport[0]))
			common := []string{"--server", host, "--port", port, "--tag", "shop", "--id=42", "--priority", "local3.warning"}
			logger := exec.Command("logger", slices.Concat(common, transport[1:], format, []string{"paid é password=hunter2hunter2"})...)
			logger.Env = append(os.Environ(), "TZ=MST7")
			if output, err := logger.CombinedOutput(); err != nil {
				t.Fatalf("%v: %v: %s", logger.Args, err, output)
			}
			sent++
		}
	}
	app.WaitRows(sent)
	for _, row := range app.Rows() {
		equal(t, "the row's own fields", []string{row.Service, row.Level, row.Message}, []string{"shop", "warn", "paid é password=[REDACTED]"})
		equal(t, "the facility, process and sender", []any{row.Attributes["syslog.facility"], row.Attributes["process.pid"], row.Resource["network.peer.address"]},
			[]any{"local3", json.Number("42"), "127.0.0.1"})
		if row.Time.Before(began) || row.Time.After(time.Now()) {
			t.Errorf("sent from %v on, and stored at %v", began, row.Time)
		}
	}
	name, err := os.Hostname()
	harness.Check(t, err)
	name, _, _ = strings.Cut(name, ".")
	equal(t, "rows with the host's name", app.Count("q=host.name:"+name+"*"), 6)
	equal(t, "rows with structured data", app.Count(`q=syslog.msgid:PAID order@32473.note:"a \"b\" ]"`), 3)
	equal(t, "marked rows", app.Count("q=plimsoll.parse_error:*"), 0)
}

func TestSyslogOverTLSThroughAShutdown(t *testing.T) {
	t.Parallel()
	certPath, keyPath := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	trust, data := issue(t, certPath, keyPath), t.TempDir()
	plain := suite.Start(t, harness.Options{Data: data})
	lacks(t, "the banner", plain.Process().Stdout.String(), "Syslog/")
	second := plain.NewProject("network")
	plain.Stop()

	secured := suite.Start(t, harness.Options{Data: data, Args: []string{
		"--syslog-tls", "127.0.0.1:0", "--syslog-project", fmt.Sprint(second.ID), "--tls-cert", certPath, "--tls-key", keyPath,
	}})
	conn, err := tls.Dial("tcp", syslogAddress(secured, "TLS"), trust)
	harness.Check(t, err)
	defer func() { _ = conn.Close() }()
	at := time.Now().Add(-time.Hour).Truncate(time.Second)
	counted := "<14>1 " + at.In(time.FixedZone("", 5*3600+1800)).Format(time.RFC3339) + " web1 shop - - - two\nlines"
	_, err = fmt.Fprintf(conn, "%d %s<14>a line\nno priority\n", len(counted), counted)
	harness.Check(t, err)
	secured.Stop()

	plain.Restart()
	second.WaitRows(3)
	equal(t, "the time", only(t, second.Rows("q=host.name:web1")).Time, at.UTC())
	equal(t, "the messages", second.Messages(), []string{"two\nlines", "a line", "no priority"})
	equal(t, "the marked", second.Messages("q=plimsoll.parse_error:*"), []string{"no priority"})
	equal(t, "rows of the first project", plain.Count(), 0)
}

func TestSyslogSettingsThatCannotWork(t *testing.T) {
	t.Parallel()
	for complaint, args := range map[string][]string{
		"needs --tls-cert":   {"--syslog-tls", "127.0.0.1:0"},
		"is not a time zone": {"--syslog-zone", "Berlin"},
		"7 does not exist":   {"--syslog-udp", "127.0.0.1:0", "--syslog-project", "7"},
	} {
		server := suite.Run(t, nil, harness.ServeArgs(append(args, "--data", t.TempDir())...)...)
		if server.Wait(t) == 0 {
			t.Errorf("%v: the server ended without an error", args)
		}
		contains(t, "the error", server.Stderr.String(), complaint)
	}
}
