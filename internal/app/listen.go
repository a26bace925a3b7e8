package app

import (
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"

	"github.com/plimsoll/plimsoll/internal/control"
)

type listeners struct{ http, grpc net.Listener }

func listen(config Config) (ports listeners, err error) {
	if ports.http, err = listenOn("--listen", config.Listen); err == nil && config.GRPCListen != "" {
		if ports.grpc, err = listenOn("--grpc-listen", config.GRPCListen); err != nil {
			ports.close()
		}
	}
	return ports, err
}

func listenOn(flag, address string) (net.Listener, error) {
	if address == "" { // which would mean any port on every interface
		return nil, fmt.Errorf("%s needs an address", flag)
	}
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is already in use: stop what listens there, or give a different %s", address, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return listener, nil
}

// close is for a start that failed. Otherwise the servers have closed their listeners already.
func (l listeners) close() {
	for _, listener := range []net.Listener{l.http, l.grpc} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

// reachable names an address that a client on this machine can use.
func reachable(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return address.String()
}

func printBanner(out io.Writer, config Config, version string, ports listeners, credentials control.Credentials) {
	url := "http://" + reachable(ports.http)
	text := fmt.Sprintf("Plimsoll %s\n\n  Data folder   %s\n  OTLP/HTTP     %s\n", version, config.Data, url)
	if ports.grpc != nil {
		text += fmt.Sprintf("  OTLP/gRPC     %s\n", reachable(ports.grpc))
	}
	text += fmt.Sprintf("  JSON and text %s/ingest/logs\n\n", url)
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
	_, _ = io.WriteString(out, text)
}

// export does not repeat a preset secret, since standard output often ends up in a log.
func export(variable, secret string, preset bool) string {
	if preset {
		return fmt.Sprintf("  # %s is the one that you preset\n", variable)
	}
	return fmt.Sprintf("  export %s=%s\n", variable, secret)
}
