package e2e

import (
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"github.com/sirupsen/logrus"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/plimsoll/plimsoll/e2e/harness"
)

func TestJSONLoggers(t *testing.T) {
	t.Parallel()
	const (
		message = "card \"declined\" <again>"
		traceID = "5b8efff798038103d269b633813fc60c"
		order   = int64(9007199254740993)
	)
	// Not now, which a row would get too if its time went unread; and whole, since some loggers write no more.
	at := time.Now().Add(-time.Hour).Truncate(time.Second).In(time.FixedZone("", 5*3600+1800))
	loggers := map[string]func(*testing.T, io.Writer){
		"zap": func(t *testing.T, out io.Writer) {
			core := zapcore.NewCore(zapcore.NewJSONEncoder(zap.NewProductionEncoderConfig()), zapcore.AddSync(out), zap.InfoLevel)
			harness.Check(t, core.Write(zapcore.Entry{Time: at, Level: zap.WarnLevel, Message: message}, []zap.Field{
				zap.String("service", "shop"), zap.String("trace_id", traceID), zap.Int64("order", order), zap.Dict("http", zap.Bool("retried", true)),
			}))
		},
		"logrus": func(_ *testing.T, out io.Writer) {
			logger := &logrus.Logger{Out: out, Formatter: &logrus.JSONFormatter{}, Level: logrus.InfoLevel}
			logger.WithTime(at).WithFields(logrus.Fields{"service": "shop", "trace_id": traceID, "order": order, "http": fields{"retried": true}}).Warn(message)
		},
		"zerolog": func(_ *testing.T, out io.Writer) {
			logger := zerolog.New(out)
			logger.Warn().Time(zerolog.TimestampFieldName, at).Str("service", "shop").Str("trace_id", traceID).Int64("order", order).
				Interface("http", fields{"retried": true}).Msg(message)
		},
		"slog": func(t *testing.T, out io.Writer) {
			record := slog.NewRecord(at, slog.LevelWarn, message, 0)
			record.Add("service", "shop", "trace_id", traceID, "order", order, slog.Group("http", "retried", true))
			harness.Check(t, slog.NewJSONHandler(out, nil).Handle(t.Context(), record))
		},
	}
	for name, write := range loggers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := suite.NewProject(t)
			var output strings.Builder
			write(t, &output)
			p.Send(output.String())
			p.WaitRows(1)
			row := only(t, p.Rows())
			equal(t, "the time", row.Time, at.UTC())
			equal(t, "the row's own fields", []string{row.Level, row.Service, row.Message, row.TraceID}, []string{"warn", "shop", message, traceID})
			equal(t, "the attributes", row.Attributes, object(t, `{"order":9007199254740993,"http.retried":true}`))
		})
	}
}
