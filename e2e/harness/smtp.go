package harness

import (
	"cmp"
	"crypto/tls"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// The account of a mail server that has a certificate.
const smtpUser, smtpPassword = "alerts", "p@ss: word"

// inbox is what a receiver has got.
type inbox[Item any] struct {
	t     *testing.T
	mutex sync.Mutex
	items []Item
}

func (in *inbox[Item]) add(item Item) {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.items = append(in.items, item)
}

func (in *inbox[Item]) all() []Item {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	return slices.Clone(in.items)
}

// Wait returns all that has arrived, once that is at least count.
func (in *inbox[Item]) Wait(count int) []Item {
	in.t.Helper()
	Wait(in.t, "a delivery", func() bool { return len(in.all()) >= count })
	return in.all()
}

// Mail is a message that arrived, decoded.
type Mail struct {
	To                  []string // of the envelope
	Header              mail.Header
	Subject, Text, HTML string
}

// SMTP is a real mail server on loopback. It refuses recipients that begin with "gone@".
type SMTP struct {
	inbox[Mail]
	address string
	signIn  bool
}

// StartSMTP starts a mail server that needs no TLS and no account.
func StartSMTP(t *testing.T) *SMTP { return StartSecureSMTP(t, nil) }

// StartSecureSMTP starts one that, given a certificate, wants STARTTLS and then a password.
func StartSecureSMTP(t *testing.T, certificate *tls.Certificate) *SMTP {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	s := &SMTP{inbox: inbox[Mail]{t: t}, address: listener.Addr().String(), signIn: certificate != nil}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &smtpSession{server: s}, nil }))
	if certificate != nil {
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*certificate}}
	}
	go func() { _ = server.Serve(listener) }() // until it is closed
	t.Cleanup(func() { _ = server.Close() })
	return s
}

// Args returns the flags that make a server send its e-mail here.
func (s *SMTP) Args() []string {
	args := []string{"--smtp-host", s.address, "--smtp-from", "Plimsoll <alerts@example.com>"}
	if s.signIn {
		args = append(args, "--smtp-tls", "starttls", "--smtp-username", smtpUser, "--smtp-password", smtpPassword)
	}
	return args
}

// Mails returns all that has arrived.
func (s *SMTP) Mails() []Mail { return s.all() }

type smtpSession struct {
	server   *SMTP
	signedIn bool
	to       []string
}

func (s *smtpSession) Reset()                 { s.to = nil }
func (*smtpSession) Logout() error            { return nil }
func (*smtpSession) AuthMechanisms() []string { return []string{sasl.Plain} }

func (s *smtpSession) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if s.signedIn = user == smtpUser && password == smtpPassword; !s.signedIn {
			return smtp.ErrAuthFailed
		}
		return nil
	}), nil
}

func (s *smtpSession) Mail(string, *smtp.MailOptions) error {
	if s.server.signIn && !s.signedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (s *smtpSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "gone@") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	s.to = append(s.to, to)
	return nil
}

func (s *smtpSession) Data(data io.Reader) error {
	message, err := mail.ReadMessage(data)
	if err != nil {
		return err
	}
	subject, subjectErr := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	_, parameters, typeErr := mime.ParseMediaType(message.Header.Get("Content-Type"))
	parts := multipart.NewReader(message.Body, parameters["boundary"])
	text, textErr := nextPart(parts)
	html, htmlErr := nextPart(parts)
	if err := cmp.Or(subjectErr, typeErr, textErr, htmlErr); err != nil {
		return errors.Join(errors.New("not a message of text and HTML"), err)
	}
	s.server.add(Mail{s.to, message.Header, subject, text, html})
	return nil
}

func nextPart(parts *multipart.Reader) (string, error) {
	part, err := parts.NextPart()
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(part)
	return strings.ReplaceAll(string(body), "\r\n", "\n"), err
}
