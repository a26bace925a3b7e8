package redact

import (
	"testing"

	"github.com/plimsoll/plimsoll/internal/event"
)

func text(s string) event.Value { return event.StringValue([]byte(s)) }

func applied(name string, v event.Value) string {
	return string(RuleFor([]byte(name)).applied(v, new([]byte)).AppendJSON(nil))
}

func TestAttributesThatAreMasked(t *testing.T) {
	masks := func(v event.Value, names ...string) {
		t.Helper()
		for _, name := range names {
			if got := applied(name, v); got != `"`+Mask+`"` {
				t.Errorf("%s=%s gives %s", name, v.AppendJSON(nil), got)
			}
		}
	}
	masks(text("letmein"), "password", "db.password", "userPassword", "PGPASSWORD", "Pass-Word", "passwd", "pwd", "password2", "password.value")
	masks(text("abc"), "X-Api-Key", "apikey", "APIKey", "client_secret", "AWS_SECRET_ACCESS_KEY", "secret_key_base", "private_key")
	masks(text("abc"), "token", "access_token", "X-CSRF-Token", "refreshToken", "OPENAI_API_KEY_PROD", "request.cookies.sid")
	masks(text("Bearer abc"), "http.request.header.authorization", "Proxy-Authorization", "authorization.0")
	masks(text("a=b; Path=/"), "cookie", "set-cookie", "http.response.header.set_cookie")
	masks(text("letmein"), "OPENAI_KEY", "anthropic.key", "secrets.db", "credentials.key", "tokens.access", "app.Secrets.smtp")
	masks(text("bob:hunter2"), "auth", "credentials", "pass")
	masks(event.IntValue(123456), "password", "client_secret", "api_key", "cvv")
	masks(event.FloatValue(1234), "password")
	masks(event.IntValue(4111111111111111), "card_number", "creditCard", "payment.pan")
	masks(event.FloatValue(4111111111111111), "card_number")
	masks(text(visa), "note", "card.number", "paid")
	masks(text(longVisa), "card_number")
	masks(text(awsKey), "access_key_id", "note")
}

func TestAttributesThatStay(t *testing.T) {
	stays := func(v event.Value, names ...string) {
		t.Helper()
		var scratch []byte
		for _, name := range names {
			if got, want := applied(name, v), string(v.AppendJSON(nil)); got != want {
				t.Errorf("%s=%s gives %s", name, want, got)
			}
			key := []byte(name)
			if allocations := testing.AllocsPerRun(5, func() { RuleFor(key).applied(v, &scratch) }); allocations > 0 {
				t.Errorf("%s: %v allocations", name, allocations)
			}
		}
	}
	stays(text("abc123"), "token_type", "tokenizer", "next_page_token", "secret_name", "api_key_id", "key", "bypass", "author", "signature", "")
	stays(event.IntValue(12), "input_tokens", "max_tokens", "token_count", "password_length", "token", "pass", "kafka.api_key")
	stays(text("abc123"), "cache_key", "sort_key", "partition_key", "aws.s3.key", "session_id", "session.id")
	stays(text("abc123"), "credentials.type", "secrets.name", "tokens.expiresAt", "tokens.0")
	stays(event.IntValue(123456), "tokens.input", "usage.tokens.total")
	stays(text("123456"), "tokens.input", "usage.tokens.total")
	stays(event.BoolValue(true), "password", "secret", "card")
	stays(text(""), "password", "token", "cookie", "card", "pwd")
	stays(event.JSONValue([]byte("null")), "password", "card")
	stays(event.JSONValue([]byte(`{"a":["b\nc\u0001",1]}`)), "details")
	stays(text("/home/x"), "PWD", "GOOGLE_APPLICATION_CREDENTIALS")
	stays(text("ldap"), "auth")
	stays(text(visa), "order_id", "orderId", "order.id", "orderIDs", "ID", "card_id", "trace_id")
	stays(event.IntValue(4111111111111111), "amount", "order_id", "token")
	stays(event.FloatValue(4111111111111111), "amount")
	stays(event.IntValue(4111111111111112), "card_number")
}

func TestSpanAttributes(t *testing.T) {
	statements := []string{
		`AUTH «x»`, `auth «bob x y»`, "hello 3 auth «default x»\r\nselect 1\nAUTH «y»", `MIGRATE h 6379 k 0 5 AUTH2 «bob x»`,
		`CONFIG SET requirepass «x»`, `ACL SETUSER bob on >«x ~*»`, `ALTER USER a PASSWORD '«x»'`,
		`AUTH`, `AUTH ? ?`, `AUTH [1 other arguments]`, `HELLO 3`, `CONFIG GET requirepass`, `GET auth x`, "SELECT id,\nauth FROM u WHERE token = ?",
	}
	for name, cases := range map[string][]string{
		"db.statement": statements, "db.query.text": statements, "note": {`auth service started`},
		"db.connection_string": {`Server=a;User Id=b;Password=«x»;`, `cache:6379,password=«x»,ssl=True`},
		"url.full":             {"https" + urlOpening + `a:«x»@h/o?X-Amz-Security-Token=«abc»&X-Goog-Signature=«abc»&a=1`},
		"url.query":            {`sig=«` + random(40) + `%3D»&sv=1`},
	} {
		for _, c := range cases {
			input, want := split(c)
			if got := RuleFor([]byte(name)).applied(text(input), new([]byte)).Text; string(got) != want {
				t.Errorf("%s=%s\n got %s\nwant %s", name, input, got, want)
			}
			checkInvariants(t, input)
		}
	}
}

var jsonCases = []struct{ name, input, want string }{
	{"a", `{"user":"bob","password":"x","n":1}`, `{"user":"bob","password":"[REDACTED]","n":1}`},
	{"a", `[{"db":{"password":1234}},{},[],"password=x\ny"]`, `[{"db":{"password":"[REDACTED]"}},{},[],"password=[REDACTED]\ny"]`},
	{"a", `["{\"token\":\"x\"}","b\\"]`, `["{\"token\":\"[REDACTED]\"}","b\\"]`},
	{"a", `{"` + awsKey + `":1}`, `{"[REDACTED]":1}`},
	{"a", `{"order_id":"` + visa + `","n":` + visa + `,"card":` + visa + `}`, `{"order_id":"` + visa + `","n":` + visa + `,"card":"[REDACTED]"}`},
	{"authorization", `["Bearer x","",null,true]`, `["[REDACTED]","",null,true]`},
	{"password", `{"old":"x","min_length":8}`, `{"old":"[REDACTED]","min_length":8}`},
	{"password", `123456789012345678901234567890`, `"[REDACTED]"`},
	{"cookies", `{"sid":"abc"}`, `{"sid":"[REDACTED]"}`},
	{"card", `{"number":` + visa + `,"exp":12}`, `{"number":"[REDACTED]","exp":12}`},
	{"args", `["db","--password","x","--token","-v","y"]`, `["db","--password","[REDACTED]","--token","-v","y"]`},
	{"process.command_args", `["--pass","x1","--auth","ldap"]`, `["--pass","[REDACTED]","--auth","ldap"]`},
	{"http.request.header.cookie", `["a=b; c=d"]`, `["[REDACTED]"]`},
	{"env", `[{"name":"DB_PASSWORD","value":"x"},{"name":"A","value":"y"}]`, `[{"name":"DB_PASSWORD","value":"[REDACTED]"},{"name":"A","value":"y"}]`},
}

func TestJSON(t *testing.T) {
	for _, c := range jsonCases {
		for _, input := range []string{c.input, c.want} {
			if got := applied(c.name, event.JSONValue([]byte(input))); got != c.want {
				t.Errorf("%s=%s\n got %s\nwant %s", c.name, input, got, c.want)
			}
		}
	}
}

func (r Rule) applied(v event.Value, scratch *[]byte) event.Value {
	r.Apply(&v, scratch)
	return v
}
