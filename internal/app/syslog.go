package app

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/plimsoll/plimsoll/internal/control"
	"github.com/plimsoll/plimsoll/internal/dates"
	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/intake"
	"github.com/plimsoll/plimsoll/internal/intake/syslog"
)

// Syslog is the settings of the syslog listeners.
type Syslog struct {
	UDP     string          `help:"The address for syslog over UDP; off by default." placeholder:"ADDR"`
	TCP     string          `help:"The address for syslog over TCP; off by default." placeholder:"ADDR"`
	TLS     string          `help:"The address for syslog over TLS, with the certificate of --tls-cert; off by default." placeholder:"ADDR"`
	Project event.ProjectID `help:"The project that syslog goes to." default:"1" placeholder:"ID"`
	Zone    dates.Zone      `help:"The time zone of syslog times that name none, such as Europe/Berlin; by default this machine's." placeholder:"ZONE"`
}

// checkProject stops logs from going to whoever creates a project with that id later. The first start makes project 1.
func (s Syslog) checkProject(store *control.Store) error {
	if _, exists := store.Project(s.Project); !exists && s.Project != 1 && s.UDP+s.TCP+s.TLS != "" {
		return fmt.Errorf("--syslog-project %d does not exist; start without syslog and create it first", s.Project)
	}
	return nil
}

func (s Syslog) receiver(gate *intake.Gate, ports syslogListeners) syslog.Config {
	config := syslog.Config{Gate: gate, Project: s.Project, Zone: s.Zone.Location, UDP: ports.udp, Streams: ports.streams()}
	if config.Zone == nil {
		config.Zone = time.Local
	}
	return config
}

// syslogListeners are nil where they are off.
type syslogListeners struct {
	udp      *net.UDPConn
	tcp, tls net.Listener
}

// open leaves what it has opened to close, also after a failure.
func (l *syslogListeners) open(s Syslog, certificate *certificate) (err error) {
	if s.TLS != "" {
		if certificate == nil {
			return errors.New("--syslog-tls needs --tls-cert and --tls-key")
		}
		if l.tls, err = listenOn("--syslog-tls", s.TLS); err != nil {
			return err
		}
		l.tls = certificate.secure(l.tls)
	}
	if s.TCP != "" {
		if l.tcp, err = listenOn("--syslog-tcp", s.TCP); err != nil {
			return err
		}
	}
	if s.UDP != "" {
		conn, err := net.ListenPacket("udp", s.UDP)
		if err != nil {
			return fmt.Errorf("--syslog-udp: %w", err)
		}
		l.udp = conn.(*net.UDPConn)
	}
	return nil
}

func (l *syslogListeners) streams() (open []net.Listener) {
	for _, listener := range []net.Listener{l.tcp, l.tls} {
		if listener != nil {
			open = append(open, listener)
		}
	}
	return open
}

func (l *syslogListeners) close() {
	for _, listener := range l.streams() {
		_ = listener.Close()
	}
	if l.udp != nil {
		_ = l.udp.Close()
	}
}

func (l *syslogListeners) banner() (text string) {
	if l.udp != nil {
		text += fmt.Sprintf("  Syslog/UDP    %s\n", l.udp.LocalAddr())
	}
	if l.tcp != nil {
		text += fmt.Sprintf("  Syslog/TCP    %s\n", l.tcp.Addr())
	}
	if l.tls != nil {
		text += fmt.Sprintf("  Syslog/TLS    %s\n", l.tls.Addr())
	}
	return text
}
