package otlp

import (
	"net/http"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/plimsoll/plimsoll/internal/intake"
)

// RegisterHTTP serves OTLP/HTTP on mux.
func RegisterHTTP(mux *http.ServeMux, gate *intake.Gate) {
	for _, s := range services {
		newReceiver(s, gate).register(mux)
	}
}

func (r *receiver) register(mux *http.ServeMux) {
	protobuf := format{"application/x-protobuf", r.decodeProtobuf, protobufResponse, proto.Marshal}
	json := format{"application/json", r.decodeJSON, r.jsonResponse, protojson.Marshal}
	unsupported := json
	unsupported.decode = func(*intake.Batch, []byte) *intake.Refusal {
		return intake.Unsupported("Content-Type must be application/x-protobuf or application/json")
	}
	mux.HandleFunc("POST "+r.path, func(w http.ResponseWriter, request *http.Request) {
		switch intake.MediaType(request) {
		case protobuf.mediaType, "application/protobuf":
			protobuf.serve(r, w, request)
		case json.mediaType:
			json.serve(r, w, request)
		default:
			unsupported.serve(r, w, request)
		}
	})
}

// format is an encoding of requests and of the replies to them.
type format struct {
	mediaType    string
	decode       intake.Decoder
	response     func(intake.Receipt) []byte
	encodeStatus func(proto.Message) ([]byte, error)
}

func (f *format) serve(r *receiver, w http.ResponseWriter, request *http.Request) {
	receipt, refusal := r.gate.HTTP(w, request, r.signal, intake.Compression{}, f.decode)
	w.Header().Set("Content-Type", f.mediaType)
	var reply []byte
	if refusal == nil {
		reply = f.response(receipt)
	} else {
		w.WriteHeader(refusal.Status)
		reply, _ = f.encodeStatus(statusOf(refusal).Proto()) // without it, the status still tells the client what to do
	}
	_, _ = w.Write(reply) // a client that has left cannot be told
}
