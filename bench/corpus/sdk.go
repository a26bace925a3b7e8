package corpus

import "fmt"

// library is an instrumentation, and so the scope of its spans.
type library int

const (
	httpLibrary library = iota
	rpcLibrary
	sqlLibrary
	cacheLibrary
	queueLibrary
	ownCode
	libraryCount = iota
)

// scopes returns the encoded scope of each library.
func (l language) scopes(service string) *[libraryCount][]byte {
	names := [languageCount][ownCode]string{
		golang: {"net/http/otelhttp", "google.golang.org/grpc/otelgrpc", "database/sql/otelsql", "redis/redisotel", "sarama/otelsarama"},
		java:   {"tomcat-10.0", "grpc-1.6", "jdbc", "lettuce-5.1", "kafka-clients-0.11"},
		python: {"fastapi", "grpc", "psycopg", "redis", "confluent_kafka"},
		node:   {"http", "grpc", "pg", "ioredis", "kafkajs"},
	}[l]
	prefix := [languageCount]string{"go.opentelemetry.io/contrib/instrumentation/", "io.opentelemetry.", "opentelemetry.instrumentation.", "@opentelemetry/instrumentation-"}[l]
	version := [languageCount]string{"0.60.0", "2.14.0-alpha", "0.52b1", "0.200.0"}[l]
	scopes := [libraryCount][]byte{ownCode: appendText(nil, scopeNameField, service)}
	for i, name := range names {
		scopes[i] = appendText(appendText(nil, scopeNameField, prefix+name), scopeVersionField, version)
	}
	return &scopes
}

// detected returns what an SDK adds to a pod's resource by itself.
func (l language) detected(r random, pod *Pod) []Attribute {
	sdk := [languageCount]struct{ language, version, runtime, runtimeVersion, executable string }{
		golang: {"go", "1.35.0", "go", "go1.24.2", "/app/" + pod.Service},
		java:   {"java", "1.48.0", "OpenJDK Runtime Environment", "21.0.6+7-LTS", "/opt/java/openjdk/bin/java"},
		python: {"python", "1.31.1", "cpython", "3.12.9", "/usr/local/bin/python"},
		node:   {"nodejs", "2.0.0", "nodejs", "22.14.0", "/usr/local/bin/node"},
	}[l]
	return []Attribute{
		{"service.instance.id", r.uuid()},
		{"host.name", pod.Name},
		{"host.arch", "amd64"},
		{"os.type", "linux"},
		{"os.description", "Linux 6.1.131-143.221.amzn2023.x86_64"},
		{"process.pid", int64(1 + r.IntN(20))},
		{"process.executable.path", sdk.executable},
		{"process.runtime.name", sdk.runtime},
		{"process.runtime.version", sdk.runtimeVersion},
		{"telemetry.sdk.name", "opentelemetry"},
		{"telemetry.sdk.language", sdk.language},
		{"telemetry.sdk.version", sdk.version},
	}
}

func (l language) exceptionType() string {
	return [languageCount]string{"*fmt.wrapError", "java.net.SocketTimeoutException", "TimeoutError", "AbortError"}[l]
}

// convention is the names that differ between the old semantic conventions and the stable ones.
type convention struct {
	method, status, scheme, path, url, agent, protocol, client string
	host, port, peer, peerPort                                 string
	system, database, statement, command                       string
}

func conventionOf(l language) convention {
	if l == python || l == node {
		return convention{
			"http.method", OldStatusKey, "http.scheme", "http.target", "http.url", "http.user_agent", "http.flavor", "http.client_ip",
			"net.peer.name", "net.peer.port", "net.sock.peer.addr", "net.sock.peer.port",
			"db.system", "db.name", "db.statement", "db.operation",
		}
	}
	return convention{
		"http.request.method", StatusKey, "url.scheme", "url.path", "url.full", "user_agent.original", "network.protocol.version", "client.address",
		"server.address", "server.port", "network.peer.address", "network.peer.port",
		"db.system.name", "db.namespace", "db.query.text", "db.operation.name",
	}
}

func podAddress(r random) string {
	return fmt.Sprintf("10.%d.%d.%d", 40+r.IntN(4), r.IntN(256), 1+r.IntN(254))
}
