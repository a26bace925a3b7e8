package redact

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPromptsKeepTheirCodeAndLoseTheirSecrets(t *testing.T) {
	// What is between « and » is masked.
	for _, line := range []string{
		`login(user=name, password=password)`,
		`client = OpenAI(api_key=os.environ["OPENAI_API_KEY"])`,
		`def connect(host, password: bytes | None, token: Token = None, secret: str):`,
		"self.secret_key = secret_key\ntoken = next_token\nconst apiKey = value;\ntoken := &oauth2.Token{",
		`{ apiKey: this.apiKey, "RefreshToken": refresh, password: newPassword, token: session.accessToken }`,
		"headers: { Authorization: `Bearer ${token}` },",
		`url = f"/a?token={token}"; password = f"{prefix}-x"; $dsn = "password=$password"`,
		`max_tokens=1024, the key to success: practice. The secret: always rest the dough.`,
		`I forgot my password. How do I reset my API key?`,
		`password=«letmein»`,
		`DB_PASSWORD=«my_secret_password»`,
		`POSTGRES_PASSWORD: «postgres»`,
		`password = «supersecret»`,
		`password=«john.smith»`,
		`password=«abc(123»`,
		`user=bob, password=«supersecret», host=db`,
		`my password: «SuperSecret», thanks`,
		`connect(password=«hunter2»)`,
		`Server=db;Password=«myPassword»;User=app`,
		`{"password": "«$uperman»"}`,
		`api_key=«%2Fabc»`,
		`self.password = "«hunter2»"`,
		`const token = «f3A9c1D7e5B2a8C4d6E0»`,
		`Authorization: Bearer «abc123def456»`,
	} {
		want := line
		if before, rest, found := strings.Cut(line, "«"); found {
			secret, after, _ := strings.Cut(rest, "»")
			line, want = before+secret+after, before+Mask+after
		}
		if got := maskPrompt([]byte(line), new([]byte)); string(got) != want {
			t.Errorf("%s became %s", line, got)
		}
	}
}

func TestALongPromptIsMaskedThroughout(t *testing.T) {
	filler := strings.Repeat("Some words.\n\n", 314)
	key := "-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n" + encodedBytes("", 48) + "\n-----END RSA PRIVATE KEY-----\n"
	for _, text := range []string{strings.Repeat(filler+filler+"\x1b[1mpassword=hunter2\n", 4) + filler, filler + key + filler} {
		scratch := []byte("earlier")
		if got, want := maskPrompt([]byte(text), &scratch), Text([]byte(text), new([]byte)); !bytes.Equal(got, want) || string(got) == text {
			t.Errorf("got %d bytes of %d, want %d", len(got), len(text), len(want))
		}
	}
}

// BenchmarkBodies has prompts of 200 KB, made of this project's own manual and source.
func BenchmarkBodies(b *testing.B) {
	const size = 200 << 10
	read := func(pattern string) string {
		var text []byte
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			content, _ := os.ReadFile(file)
			text = append(text, content...)
		}
		return string(bytes.ToValidUTF8(text[:size], nil))
	}
	request := func(contents ...string) []byte {
		var messages []map[string]string
		for _, content := range contents {
			messages = append(messages, map[string]string{"role": "user", "content": content})
		}
		var body bytes.Buffer
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(map[string]any{"model": "gpt-5", "max_tokens": 1024, "messages": messages})
		return body.Bytes()
	}
	prose := read("../../docs/*.md") // with many examples of secrets
	row := `{"id": 48213, "customer": "Acme Ltd", "total": 129.5, "paid": true, "lines": [{"sku": "A-1", "count": 2}]}`
	for _, prompt := range []struct {
		name string
		body []byte
	}{
		{"prose", request(prose)},
		{"turns", request(strings.Split(prose, "\n\n")...)},
		{"code", request(read("../intake/*/*.go"))},
		{"json", request("[" + strings.Repeat(row+",", size/len(row)) + row + "]")},
		{"escaped", []byte(`{"content":"` + strings.Repeat(`\u4f60\u597d\u4e16\u754c, `, size/26) + `"}`)},
		{"image", request("data:image/png;base64," + encodedBytes("\x89PNG", size))},
	} {
		b.Run(prompt.name, func(b *testing.B) {
			var (
				bodies Bodies
				stored []byte
			)
			b.SetBytes(int64(len(prompt.body)))
			b.ReportAllocs()
			for b.Loop() {
				stored, _ = bodies.Append(stored[:0], prompt.body, 4<<20)
			}
		})
	}
}
