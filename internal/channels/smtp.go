package channels

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/netip"
	"net/textproto"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"
)

var errNoSMTP = errors.New("this server cannot send e-mail until whoever runs it sets PLIMSOLL_SMTP_HOST and PLIMSOLL_SMTP_FROM (--smtp-host, --smtp-from)")

// SMTP is the settings of the mail server. The operator chose it, so the outbound guard does not apply.
type SMTP struct {
	Host     string `help:"The mail server for alerts, as host:port; the port is 587 unless given." placeholder:"ADDR"`
	From     string `help:"The sender of alerts' e-mail, such as 'Plimsoll <alerts@example.com>'." placeholder:"ADDRESS"`
	Username string `help:"The account at the mail server, if it needs one." placeholder:"NAME"`
	Password string `help:"The password of that account." placeholder:"SECRET"`
	TLS      string `help:"How mail is encrypted: starttls, implicit or none; auto is implicit on port 465, none on loopback, and else starttls." enum:"auto,starttls,implicit,none" default:"auto" placeholder:"MODE"`
}

func (s SMTP) isSet() bool { return s.Host != "" }

// Check refuses settings that could not send anything.
func (s SMTP) Check() error {
	if !s.isSet() {
		if s.From+s.Username+s.Password != "" {
			return errors.New("--smtp-from, --smtp-username and --smtp-password need --smtp-host")
		}
		return nil
	}
	if _, _, err := s.address(); err != nil {
		return err
	}
	if _, err := netmail.ParseAddress(s.From); err != nil {
		return errors.New("--smtp-host needs --smtp-from, an e-mail address such as 'Plimsoll <alerts@example.com>'")
	}
	if (s.Username == "") != (s.Password == "") {
		return errors.New("--smtp-username and --smtp-password need each other")
	}
	return nil
}

func (s SMTP) address() (host string, port int, _ error) {
	if parsed, err := url.Parse("//" + s.Host); err == nil && parsed.Host == s.Host && parsed.Hostname() != "" {
		if port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "587"), 10, 16); err == nil && port > 0 {
			return parsed.Hostname(), int(port), nil
		}
	}
	return "", 0, errors.New("--smtp-host must be only a host and perhaps a port, such as smtp.example.com:587")
}

func (s SMTP) encryption(host string, port int) string {
	address, _ := netip.ParseAddr(host) // a name is no loopback address
	switch {
	case s.TLS != "auto":
		return s.TLS
	case port == 465:
		return "implicit"
	case host == "localhost" || address.IsLoopback():
		return "none"
	}
	return "starttls"
}

// connect returns a session that has signed in. Its connection is closed when ctx ends, which the caller must see to.
func (s SMTP) connect(ctx context.Context) (*smtp.Client, error) {
	host, port, err := s.address()
	if err != nil {
		return nil, err
	}
	encryption := s.encryption(host, port)
	options := []mail.Option{mail.WithPort(port), mail.WithTimeout(attemptTimeout), mail.WithTLSPolicy(mail.NoTLS)}
	if encryption == "starttls" {
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	}
	dial := (&net.Dialer{}).DialContext
	if encryption == "implicit" {
		dial = (&tls.Dialer{}).DialContext
	}
	options = append(options, mail.WithDialContextFunc(func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err == nil { // the library leaves it open after a failed greeting, and heeds no context once it has it
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}))
	client, err := mail.NewClient(host, options...)
	if err != nil {
		return nil, err
	}
	session, err := client.DialToSMTPClientWithContext(ctx)
	if err != nil || s.Username == "" {
		return session, err
	}
	return session, s.signIn(session, host, encryption == "none")
}

// signIn uses one of the two mechanisms that mail services offer over TLS. Microsoft's has only the second.
func (s SMTP) signIn(session *smtp.Client, host string, unencrypted bool) error {
	auth := smtp.PlainAuth("", s.Username, s.Password, host, unencrypted)
	if _, offered := session.Extension("AUTH"); !slices.Contains(strings.Fields(offered), "PLAIN") {
		auth = smtp.LoginAuth(s.Username, s.Password, host, unencrypted)
	}
	if err := session.Auth(auth); err != nil {
		return fmt.Errorf("check --smtp-username and --smtp-password: %w", err)
	}
	return nil
}

// submit sends to the recipients that the server accepts, since one who has left the company must not silence the rest.
// It returns what was said of the others.
func (s SMTP) submit(ctx context.Context, letter *mail.Msg) (refused []error, _ error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	sender, senderErr := letter.GetSender(false)
	recipients, err := letter.GetRecipients()
	if err = cmp.Or(senderErr, err); err != nil {
		return nil, err
	}
	session, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := session.Mail(sender); err != nil {
		return nil, err
	}
	for _, recipient := range recipients {
		if err := session.Rcpt(recipient); err != nil {
			refused = append(refused, fmt.Errorf("%s was refused: %w", recipient, err))
		}
	}
	if len(refused) == len(recipients) {
		return nil, errors.Join(refused...)
	}
	if err := writeLetter(session, letter); err != nil {
		return nil, err
	}
	_ = session.Quit() // the server has taken it
	return refused, nil
}

func writeLetter(session *smtp.Client, letter *mail.Msg) error {
	data, err := session.Data()
	if err != nil {
		return err
	}
	if _, err := letter.WriteTo(data); err != nil {
		return err
	}
	err = data.Close()
	if reply, ok := errors.AsType[*textproto.Error](err); ok && reply.Code >= 500 { // a refusal of this very text
		return hopelessError{err}
	}
	return err
}
