package logfile

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/plimsoll/plimsoll/internal/dates"
)

// reading surveys and parses files as import does.
type reading struct {
	*testing.T
	name, timeField string
	dates           dates.Reader
}

func (r reading) records(file string) (records []Record, err error) {
	r.dates.Reference = time.Date(2026, 3, 20, 0, 0, 0, 0, time.UTC)
	layout, err := Detect([]byte(file[:min(len(file), 64<<10)]), r.name, "", r.timeField)
	if err != nil {
		return nil, err
	}
	findings, err := Survey(strings.NewReader(file), layout, r.dates, false)
	if err != nil {
		return nil, err
	}
	err = NewParser(layout, findings.Timing, func(record Record) error {
		record.Text = bytes.Clone(record.Text)
		records = append(records, record)
		return nil
	}).Read(strings.NewReader(file))
	return records, err
}

// gives wants each record as its line and its text, with ' for ", and with T for 2026-03-14T10:00:00Z.
func (r reading) gives(file string, want ...string) {
	r.Helper()
	records, err := r.records(file)
	var got []string
	for _, record := range records {
		got = append(got, strings.NewReplacer(`"2026-03-14T10:00:00Z"`, "T", `"`, "'").Replace(fmt.Sprintf("%d %s%s", record.Line, record.Text, record.Reason)))
	}
	if err != nil || !slices.Equal(got, want) {
		r.Errorf("%.200q: %v\n got %.300q\nwant %q", file, err, got, want)
	}
}

// splits wants each record as its first line and its time, if it has one.
func (r reading) splits(file, want string) {
	r.Helper()
	records, err := r.records(file)
	var got []string
	for _, record := range records {
		got = append(got, strings.TrimSuffix(fmt.Sprint(record.Line, record.Time.Format("@06-01-02T15:04")), "@01-01-01T00:00"))
	}
	if err != nil || strings.Join(got, " ") != want {
		r.Errorf("%.200q: got %s, %v; want %s", file, got, err, want)
	}
}

func (r reading) fails(file string, parts ...string) {
	r.Helper()
	_, err := r.records(file)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Errorf("%q: got %v, want %q in it", file, err, part)
		}
	}
}

func TestTimesOfLines(t *testing.T) {
	for _, line := range []string{
		"[2026-03-14 10:00:00,437] INFO up", "Mar 14 10:00:00 web1 sshd[1]: up", "<34>1 2026-03-14T10:00:00Z web1 up", "2026/03/14 10:00:00 [error] 7#7: no",
		`2001:db8::1 - ann [14/Mar/2026:11:00:00 +0100] "GET / HTTP/1.1" 200 5`, "[Sat Mar 14 10:00:00.123456 2026] [core:error] no",
		"I0314 10:00:00.000001 1 a.go:1] up", "Mar 14, 2026 @ 10:00:00.000 up", "1773482400.123 5 TCP_MISS", "14/03/2026 10:00 up", "3/14/26 10:00:00 AM up",
		`level=info ts=2026-03-14T10:00:00Z msg=up`, "WARN  2026-03-14 10:00:00 slow", "1:M 14 Mar 2026 10:00:00.000 * Ready",
		"Mar 14 10:00:00 2001:db8::1 sshd[1]: up", "Mar 14 10:00:00 2020.example.com up", "Sat Mar 14 10:00:00 2026: up",
	} {
		reading{T: t}.splits(line+"\r\n\r\n"+line, "1@26-03-14T10:00 3@26-03-14T10:00")
	}
	r := reading{T: t}
	r.splits("token expired at 2001-01-01 10:00:00", "1")
	r.splits("up\nuser ann 1990-01-01 10:00\n1773482400 rows\n", "1 2 3")
	r.splits("2026/03/14 10:00:00 up\n[GIN] 2026/03/14 - 10:01:00 | 200\n[main] INFO 2026-03-14 10:02:00 b\n[parameters: ('2020-01-01 10:00:00')]",
		"1@26-03-14T10:00 2@26-03-14T10:01 3@26-03-14T10:02")
	r.splits("\x1b[32m2026-03-14 10:00:00\x1b[0m up\nmore\nmore\n\x1b[1;31mERROR\x1b[0m 2026-03-14 10:01:00 no", "1@26-03-14T10:00 4@26-03-14T10:01")
	r.splits("banner\n2026-03-14 10:00:00 up\n", "1@26-03-14T10:00 2@26-03-14T10:00")
	r.splits("Dec 31 23:59:00 a\nJan  1 00:01:00 b", "1@25-12-31T23:59 2@26-01-01T00:01")
	r.gives("2026-03-14 10:00:00 a\n2026-02-30 10:00:00 b", `1 {'time':T,'message':'2026-03-14 10:00:00 a'}`,
		`2 {'time':T,'message':'2026-02-30 10:00:00 b','attributes':{'plimsoll.parse_error':'time: there is no such date'}}`)
}

func TestStackTraces(t *testing.T) {
	r := reading{T: t}
	r.gives("2026-03-14 10:00:00 ERROR no\r\nSELECT 1\r\n\r\n\tat a\r\n\r\n", `1 {'time':T,'level':'error','message':'2026-03-14 10:00:00 ERROR no\nSELECT 1\n\n\tat a'}`)
	r.splits("ERROR no\njava.io.IOException: x\n\tat a.B(B.java:1)\nCaused by: y\n\t... 3 more\nnext", "1 6")
	r.splits("ERROR no\nTraceback (most recent call last):\n  File \"a\"\n    f()\nKeyError: 1\nnext", "1 6")
	r.splits("up\npanic: no\n\ngoroutine 1 [running]:\nmain.(*T).f(0x1)\n\t/a.go:1\ncreated by main.g\n\t/a.go:2\nnext", "1 2 9")
	r.splits("2026-03-14 10:00:00 up\npanic: no\nmore\n", "1@26-03-14T10:00 2@26-03-14T10:00")
	r.splits("  a\n  b\n", "1 2")
	r.splits("2026-03-14 10:00:00 dump\n"+strings.Repeat("\t"+strings.Repeat("x", 200_000)+"\n", 4), "1@26-03-14T10:00 4@26-03-14T10:00")
	r.gives("a\n"+strings.Repeat("x", 1<<20+1)+"\nb", "1 {'message':'a'}", "2 record_too_large", "3 {'message':'b'}")
}

func TestDoubtfulDates(t *testing.T) {
	r := reading{T: t}
	r.fails("up\n01/02/2026 10:00 a", `line 2: "01/02/2026 10:00"`, "--date-order dmy for 1 February 2026", "--date-order mdy for 2 January 2026")
	r.fails("13/01/2026 10:00 a\n01/14/2026 10:00 b", "line 2", "line 1")
	r.fails("17/06/09 10:00:00 a", "--date-order ymd for 9 June 2017")
	r.fails("2026-03-14 10:00:00 CST a", "line 1", "CST", "--time-zone")
	r.splits("01/02/2026 10:00 a\n01/13/2026 10:00 b", "1@26-01-02T10:00 2@26-01-13T10:00")
	r.splits("02/02/2026 10:00 a", "1@26-02-02T10:00")
	r.splits("01.02.2026 10:00 a", "1@26-02-01T10:00")
	r.splits("17/06/09 10:00:00 a\n17/06/11 10:00:00 b", "1@17-06-09T10:00 2@17-06-11T10:00")
	r.dates.Order = dates.DayFirst
	r.splits("01/02/2026 10:00 a", "1@26-02-01T10:00")
	r.fails("01/13/2026 10:00 a", "line 1", "--date-order")
}

func TestTheHourThatRepeats(t *testing.T) {
	for place, hourBefore := range map[string]time.Time{
		"Europe/Berlin":    time.Date(2025, 10, 25, 23, 0, 0, 0, time.UTC),
		"America/New_York": time.Date(2025, 11, 2, 4, 0, 0, 0, time.UTC),
	} {
		var zone dates.Zone
		if err := zone.UnmarshalText([]byte(place)); err != nil {
			t.Fatal(err)
		}
		// The first pass is from minute 60, and the second from 120.
		for name, minutes := range map[string][]int{
			"dense":                     {55, 70, 115, 125},
			"sparse":                    {30, 80, 100, 150, 200},
			"begins in the first pass":  {110, 118, 123, 190},
			"begins in the second pass": {170, 178, 181},
			"begins with a long pass":   append(slices.Repeat([]int{110}, sampleRecords+1), 111, 123),
			"jitters":                   {50, 70, 69, 100, 130, 129, 185},
			"newest first":              {200, 170, 150, 100, 80, 30},
			"newest first from within":  {140, 130, 125, 100, 90},
			"newest first, one pass":    {80, 70, 50},
			"in no order":               {40, 20, 50, 45, 70, 62, 80},
		} {
			var file, want []string
			for i, minute := range minutes {
				at := hourBefore.Add(time.Duration(minute) * time.Minute)
				file = append(file, at.In(zone.Location).Format(time.DateTime)+" up")
				want = append(want, fmt.Sprint(i+1, at.Format("@06-01-02T15:04")))
			}
			t.Run(place+" "+name, func(t *testing.T) {
				reading{T: t, dates: dates.Reader{Zone: zone.Location}}.splits(strings.Join(file, "\n"), strings.Join(want, " "))
			})
		}
	}
}

func TestObjects(t *testing.T) {
	r := reading{T: t}
	r.gives(`{"ts":1773482400,"n":1.10}`+"\n"+`{"a":1, "Time": "14\/03\/2026 10:00" ,"b":2}`+"\n"+`{"_time":"Mar 14 10:00:00"}`+"\n"+`{"time":12.5,"date":"1990-01-01"}`,
		"1 {'ts':1773482400,'n':1.10}", "2 {'a':1, 'Time': T ,'b':2}", "3 {'@timestamp':T,'_time':'Mar 14 10:00:00'}", "4 {'time':12.5,'date':'1990-01-01'}")
	r.gives(`{"ts":1773482400}`+"\npanic: no\n\tat a\n{\"cut\n{}", "1 {'ts':1773482400}",
		`2 {'time':T,'level':'fatal','message':'panic: no\n\tat a','plimsoll.parse_error':'json: not an object'}`,
		`4 {'time':T,'message':'{\'cut','plimsoll.parse_error':'json: invalid'}`, "5 {}")
	r.gives("[\n{\"a\":\n[1]},\n\n{\"b\":\"}\"},7\n]\n[{}]", "2 {'a': [1]}", "5 {'b':'}'}", "5 {'message':'7','plimsoll.parse_error':'json: not an object'}", "7 {}")
	r.gives("[{},\n{\"a\":", "1 {}", `2 {'message':'{\'a\':','plimsoll.parse_error':'json: invalid'}`)
	r.splits("[{\n\"a\":\"open\n},\n{}]", "1 4")
	r.splits(`{"ts":1773482400}`+"\n"+`{"ts":1773482460,"n":NaN}`, "1@26-03-14T10:00 2@26-03-14T10:01")
	r.gives("[{},\n", "1 {}", "2 malformed")
	r.gives(`[{"a":"`+strings.Repeat("x", 2<<20)+"\"},\n{}]", "1 record_too_large", "2 {}")

	r.splits(`{"t":{"$date":"2026-03-14T11:00:00.000+01:00"},"s":"I","msg":"up"}`+"\n"+`{"t":{"n":1}}`, "1@26-03-14T10:00 2")

	hit := `{"_index":"logs","_id":"1","_source":{"msg":"a"}}`
	answer := `{"took":1,"_shards":{"total":1},"hits":{"total":{"value":1},"hits": [` + hit + `]},"aggregations":{"a":[{}]}}`
	r.gives(hit, "1 {'msg':'a'}")
	r.gives(answer+"\n"+answer, "1 {'msg':'a'}", "2 {'msg':'a'}")
	r.timeField = "event.created"
	r.gives(`{"event":{"created":"2026-03-14 10:00"}}`, "1 {'@timestamp':T,'event':{'created':'2026-03-14 10:00'}}")
}

func TestGapsInTables(t *testing.T) {
	r := reading{T: t, name: "export.csv"}
	r.gives("@timestamp,message,_score,note\n\"Mar 14, 2026 @ 10:00:00.000\",up,\" - \",(empty)", "2 {'@timestamp':T,'message':'up'}")
	r.gives("Level,Date and Time,Source\r\nError,3/14/2026 10:00:00 AM,Disk,\"Bad\r\nblock\"\r\n",
		`2 {'@timestamp':T,'Level':'Error','Source':'Disk','column_4':'Bad\nblock'}`)
}

func TestTables(t *testing.T) {
	r := reading{T: t, name: "export.csv"}
	for _, file := range []string{
		"'@timestamp,message,message.keyword,host\n\"Mar 14, 2026 @ 10:00:00.000\",up,up,-",
		`"Time","Line","tsNs"` + "\n" + `,up,1773482400000000000`,
		`"_raw","_time"` + "\nup,2026-03-14T11:00:00.000+0100",
		"Date;Time;message\n14.03.2026;10:00:00;up;;", "day\tclock\tmessage\n3/14/2026 \t10:00 AM\tup", "Date|Time|message\n46095|10:00|up",
		"When , message\n2026-03-14 10:00:00, \"up\"", "time;message\n46095,4166666667;up",
	} {
		r.gives(file, "2 {'@timestamp':T,'message':'up'}")
	}
	r.gives("Log export,,\nsep=,\n,,\nTime,Log Level,Text\n\n1773482400,WARN,\"a\r\n\r\n\"\"b\"\"\"\n,,\nTime,Log Level,Text\n,,'=1",
		`6 {'@timestamp':T,'level':'WARN','message':'a\n\n\'b\''}`, "11 {'@timestamp':T,'message':'=1'}")
	r.gives("@timestamp,bytes\n\"Mar 14, 2026 @ 10:00:00.000\",\"1,234.5\"", "2 {'@timestamp':T,'bytes':'1234.5'}")
	r.gives("time,msg,a,a,\n1773482400,ERROR no,1,2,3", "2 {'@timestamp':T,'level':'error','msg':'ERROR no','a':'1','a_2':'2','column_5':'3'}")
	r.gives("time,msg\n1773482400,\"cut\n1773482400,a\n1773482400,\"b\"\n1773482400,c,d\nnever,e",
		`2 {'time':T,'message':'1773482400,\'cut','plimsoll.parse_error':'csv: a quote is not closed'}`, "3 {'@timestamp':T,'msg':'a'}", "4 {'@timestamp':T,'msg':'b'}",
		"5 {'time':T,'message':'1773482400,c,d','plimsoll.parse_error':'csv: the cells do not match the header'}",
		"6 {'time':T,'message':'never,e','plimsoll.parse_error':'time: not a date'}")
	r.gives("2026-03-14 10:00:00,no header", "1 {'time':T,'message':'2026-03-14 10:00:00,no header'}")

	two := "start,end\n2026-03-14 09:00,2026-03-14 10:00"
	r.fails(two, `"start"`, `"end"`, "--time-field")
	r.fails("time,msg\n00:00.0,up", "line 2", `"00:00.0"`, "--time-field")
	r.timeField = "End"
	r.gives(two, "2 {'@timestamp':T,'start':'2026-03-14 09:00'}")
	r.fails("time,msg\n1,2", "none of the columns")
}

func TestCellsComeBack(t *testing.T) {
	rapid.Check(t, func(check *rapid.T) {
		want := rapid.SliceOfN(rapid.StringMatching(`x[a,;"\n\té ]{0,8}x`), 1, 8).Draw(check, "messages")
		var file strings.Builder
		writer := csv.NewWriter(&file)
		writer.Comma, writer.UseCRLF = rapid.SampledFrom([]rune(",;\t|")).Draw(check, "separator"), rapid.Bool().Draw(check, "CRLF")
		rows := [][]string{{"message", "time"}}
		for _, message := range want {
			rows = append(rows, []string{message, "1773482400"})
		}
		if err := writer.WriteAll(rows); err != nil {
			check.Fatal(err)
		}
		records, err := reading{T: t}.records(file.String())
		var got []string
		for _, record := range records {
			var row struct{ Message string }
			err = json.Unmarshal(record.Text, &row)
			got = append(got, row.Message)
		}
		if err != nil || !slices.Equal(got, want) {
			check.Fatalf("got %q, %v", got, err)
		}
	})
}
