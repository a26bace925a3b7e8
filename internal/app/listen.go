package app

import (
	"errors"
	"fmt"
	"net"
	"syscall"
)

type listeners struct {
	http, grpc  net.Listener
	sql         net.Listener // nil without --sql-listen
	syslog      syslogListeners
	certificate *certificate // nil without TLS
}

func listen(config Config) (ports listeners, err error) {
	if config.TLSCert != "" {
		if ports.certificate, err = openCertificate(config.TLSCert, config.TLSKey); err != nil {
			return listeners{}, err
		}
	}
	if ports.http, err = listenOn("--listen", config.Listen); err == nil && config.GRPCListen != "" {
		ports.grpc, err = listenOn("--grpc-listen", config.GRPCListen)
	}
	if err == nil && config.SQLListen != "" {
		ports.sql, err = listenOn("--sql-listen", config.SQLListen)
	}
	if err == nil {
		err = ports.syslog.open(config.Syslog, ports.certificate)
	}
	if err != nil {
		ports.close()
		return listeners{}, err
	}
	if ports.certificate != nil {
		ports.http = ports.certificate.secure(ports.http, "h2", "http/1.1")
		if ports.grpc != nil {
			ports.grpc = ports.certificate.secure(ports.grpc, "h2")
		}
		if ports.sql != nil {
			ports.sql = ports.certificate.secure(ports.sql)
		}
	}
	return ports, nil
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
	l.syslog.close()
	for _, listener := range []net.Listener{l.http, l.grpc, l.sql} {
		if listener != nil {
			_ = listener.Close()
		}
	}
}

// url is that of the HTTP listener itself, whatever proxy is in front.
func (l listeners) url() string {
	if l.certificate != nil {
		return "https://" + l.certificate.nameFor(reachable(l.http))
	}
	return "http://" + reachable(l.http)
}

// reachable names an address that a client on this machine can use.
func reachable(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return address.String()
}
