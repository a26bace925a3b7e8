package kafka

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
)

// position is how far a partition is in the spool. It is stored there as a mark.
type position struct {
	Topic uint64 `json:"topic"`
	// Lineage goes with every commit, as its metadata. Tools that reset offsets leave it out, which
	// tells a reset from a commit that is merely behind.
	Lineage string `json:"lineage"`
	Next    int64  `json:"next"`
}

const lineagePrefix = "plimsoll:"

// The values of Next that stand for an end of the partition.
const (
	atStart = -2
	atEnd   = -1
)

// resume decides where to go on from the spool's mark and the group's commit, either of which may be zero.
// The result must be committed before any record is spooled, or a crash would make it look like a reset.
func resume(topic uint64, mark position, commit kadm.Offset, committed bool, start int64) position {
	fresh := position{topic, lineagePrefix + rand.Text(), commit.At}
	marked, ours := mark.Lineage != "", strings.HasPrefix(commit.Metadata, lineagePrefix)
	switch {
	case mark.Topic != 0 && topic != 0 && mark.Topic != topic && (!committed || commit.Metadata == mark.Lineage):
		fresh.Next = atStart // the topic was made anew, so all of it is unread
	case mark.Topic != 0 && mark.Topic == topic && !committed:
		return mark // the group's offsets have expired
	case !committed:
		fresh.Next = start
	case marked && commit.Metadata == mark.Lineage:
		return position{topic, mark.Lineage, max(mark.Next, commit.At)}
	case ours:
		return position{topic, commit.Metadata, commit.At} // another node's
	}
	return fresh
}

// rewind corrects resume for a mark that came from a backup. What was committed after it is no longer stored.
func rewind(resumed, mark position, commit kadm.Offset) position {
	sameTopic := mark.Topic == 0 || resumed.Topic == 0 || mark.Topic == resumed.Topic
	switch {
	case !strings.HasPrefix(commit.Metadata, lineagePrefix): // it was reset, or has expired
	case sameTopic:
		resumed.Next = mark.Next
	default:
		resumed.Next = atStart
	}
	return resumed
}

func encode(mark any) json.RawMessage {
	encoded, _ := json.Marshal(mark) // marks hold nothing that JSON cannot
	return encoded
}
