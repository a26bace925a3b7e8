package app

import (
	"fmt"
	"io"

	"github.com/plimsoll/plimsoll/internal/accounts"
	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/demo"
)

// printBanner ends with the link, where the eye rests.
func printBanner(out io.Writer, config Config, version string, ports listeners, credentials control.Credentials, setup control.Link, shop *demo.Demo) {
	url := config.origin(ports)
	text := fmt.Sprintf("Plimsoll %s\n\n  Data folder   %s\n  OTLP/HTTP     %s\n", version, config.Data, ports.url())
	if ports.grpc != nil {
		text += fmt.Sprintf("  OTLP/gRPC     %s\n", reachable(ports.grpc))
	}
	if ports.sql != nil {
		text += fmt.Sprintf("  SQL           %s\n", reachable(ports.sql))
	}
	text += fmt.Sprintf("  JSON and text %s/ingest/logs\n%s\n", ports.url(), ports.syslog.banner())
	if credentials.FirstStart {
		text += "This is the first start, so there is now a project 1. Keep its credentials: they are not shown again.\n\n"
		text += export("PLIMSOLL_INGEST_KEY", credentials.IngestKey, config.IngestKey != "")
		text += export("PLIMSOLL_TOKEN", credentials.AdminToken, config.AdminToken != "")
		text += fmt.Sprintf(`  export PLIMSOLL_URL=%s

Send a line and find it:

  curl $PLIMSOLL_URL/ingest/logs -H "Authorization: Bearer $PLIMSOLL_INGEST_KEY" -d '{"message":"hello"}'
  plimsoll search hello

`, url)
	}
	if shop != nil {
		text += shop.Hint() + "\n\n"
	}
	if setup.Secret != "" {
		text += fmt.Sprintf("==> Open this link to set up your account. It works once, and each start prints a new one.\n\n    %s\n\n", accounts.LinkURL(url, setup))
	} else {
		text += fmt.Sprintf("==> Sign in at %s\n\n", url)
	}
	_, _ = io.WriteString(out, text)
}

// export does not repeat a preset secret, since standard output often ends up in a log.
func export(variable, secret string, preset bool) string {
	if preset {
		return fmt.Sprintf("  # %s is the one that you preset\n", variable)
	}
	return fmt.Sprintf("  export %s=%s\n", variable, secret)
}
