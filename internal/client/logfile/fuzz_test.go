package logfile

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzEveryRecordIsAnObjectOnOneLine(f *testing.F) {
	for _, file := range []string{
		"2026-03-14 10:00:00 ERROR no\r\nSELECT 1\r\n\r\n\tat a\r\n", "Dec 31 23:59:00 a\nJan  1 00:01:00 b",
		"up\npanic: no\n\ngoroutine 1 [running]:\nmain.f(0x1)\n\t/a.go:1\n", "> npm start\n{\"time\":\"14/03/2026 10:00\",\"a\":1}\n{\"a\":2}",
		"// exported\n[\n {\"ts\":1773482400,\n\"a\":[1]},{\"a\":\"]\"}]", `{"hits":{"hits":[{"_source":{"@timestamp":"2026-03-14T10:00:00Z"}}]}}`,
		"Time;Message;n\n2026-01-02 10:00:00;\"two\nlines\";7\n", "date,time,message,attributes\n2026-01-02,10:00:00,'=1,\"{\"\"a\"\":1}\"\n",
	} {
		f.Add(file, false)
		f.Add(file, true)
	}
	f.Fuzz(func(t *testing.T, file string, isTable bool) {
		r := reading{T: t}
		if isTable {
			r.name = "export.csv"
		}
		records, _ := r.records(file)
		line := 1
		for _, record := range records {
			if record.Line < line || record.Line > 1+strings.Count(file, "\n")+strings.Count(file, "\r") {
				t.Errorf("line %d follows line %d", record.Line, line)
			}
			line = record.Line
			if text := string(record.Text); record.Reason == "" && (!json.Valid(record.Text) || text[0] != '{' || strings.Contains(text, "\n")) {
				t.Errorf("line %d gave %q", line, text)
			}
		}
	})
}
