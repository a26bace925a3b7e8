package syslog

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func framesOf(t *testing.T, source io.Reader) (messages []string) {
	var f framer
	scanner := f.scanner(source)
	for scanner.Scan() {
		if text := scanner.Text(); text != "" {
			messages = append(messages, text+f.fault)
		}
	}
	if err := scanner.Err(); err != nil {
		t.Error(err)
	}
	return messages
}

func TestFraming(t *testing.T) {
	for stream, want := range map[string][]string{
		"<1>a\n<1>b\x00\n<1>c":    {"<1>a", "<1>b", "<1>c"},
		"6 <1>a\nb4 <1>c\n<1>d\n": {"<1>a\nb", "<1>c", "<1>d"},
		"404 not found\n0 <1>a\n": {"404 not found", "0 <1>a"},
		"4 <1>a999999999 <1>b":    {"<1>a", "<1>b" + cutOff},
	} {
		for _, source := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			if got := framesOf(t, source); !slices.Equal(got, want) {
				t.Errorf("%q gave %q, want %q", stream, got, want)
			}
		}
	}
}

func TestALongMessageCostsNoOther(t *testing.T) {
	head := "<1>" + strings.Repeat("x", maxMessageBytes-10)
	for _, size := range []int{maxMessageBytes, maxMessageBytes + 1, 5 * maxMessageBytes} {
		long := head + " " + strings.Repeat("y", size-len(head)-1)
		want := []string{head + tooLong, "<1>next"}
		if size == maxMessageBytes {
			want[0] = long
		}
		for _, frame := range []string{long + "\n", fmt.Sprint(size, " ", long)} {
			if got := framesOf(t, strings.NewReader(frame+"<1>next\n")); !slices.Equal(got, want) {
				t.Errorf("a message of %d bytes gave %d messages: %.40q", size, len(got), got)
			}
		}
	}
}

func FuzzFramingIgnoresHowBytesArrive(f *testing.F) {
	f.Add("6 <1>a\nb4 <1>c\n<1>d\x00404 not found\n999999999 <1>b")
	f.Fuzz(func(t *testing.T, stream string) {
		whole, bytewise := framesOf(t, strings.NewReader(stream)), framesOf(t, iotest.OneByteReader(strings.NewReader(stream)))
		if !slices.Equal(whole, bytewise) {
			t.Errorf("got %q at once, and %q a byte at a time", whole, bytewise)
		}
	})
}
