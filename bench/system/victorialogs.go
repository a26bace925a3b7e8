package system

import (
	"context"
	"net/url"
	"os/exec"

	"github.com/plimsoll/plimsoll/bench/quiz"
)

// streamFields are the three that VictoriaLogs' own Kubernetes agent uses, and the service, which queries filter on.
const streamFields = "k8s.namespace.name,k8s.pod.name,k8s.container.name,service.name"

// victoriaLogs is a single node with its defaults.
type victoriaLogs struct{ program }

func (victoriaLogs) Start(ctx context.Context, binary string, place Place) (Server, error) {
	api, err := newEndpoint("/insert/opentelemetry/v1/logs")
	if err != nil {
		return nil, err
	}
	api.sendHeader.Set("VL-Stream-Fields", streamFields)
	command := exec.Command(binary, "-storageDataPath="+place.Data(), "-httpListenAddr="+api.address)
	running, err := launch(ctx, command, place, api.answers("/health"))
	return httpServer{api, running}, err
}

func (victoriaLogs) Request(query quiz.Query, within Range) string {
	from, to := within.texts()
	return "/select/logsql/query?" + url.Values{"query": {query.LogsQL}, "start": {from}, "end": {to}}.Encode()
}

func (victoriaLogs) Decode(reply []byte) ([]quiz.Record, error) {
	return decodeJSONLines(reply, map[string]string{"_time": quiz.TimeField, "_msg": quiz.MessageField, "severity_text": quiz.LevelField})
}
