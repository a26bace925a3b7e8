package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

func TestRewind(t *testing.T) {
	const ours = lineagePrefix + "a"
	rewinds := func(what string, topic uint64, commit kadm.Offset, next int64) {
		t.Helper()
		mark := position{1, ours, 50}
		if got := rewind(resume(topic, mark, commit, commit.At >= 0, atEnd), mark, commit); got.Next != next {
			t.Errorf("%s: got %+v, want %d", what, got, next)
		}
	}
	rewinds("read on since the backup", 1, kadm.Offset{At: 60, Metadata: ours}, 50)
	rewinds("reset and read on", 1, kadm.Offset{At: 60, Metadata: lineagePrefix + "b"}, 50)
	rewinds("reset for the restore", 1, kadm.Offset{At: 70}, 70)
	rewinds("expired offsets", 1, kadm.Offset{At: -1}, 50)
	rewinds("a new topic that was read", 2, kadm.Offset{At: 60, Metadata: lineagePrefix + "b"}, atStart)
}

func TestResume(t *testing.T) {
	const ours, theirs, fresh, none = lineagePrefix + "a", lineagePrefix + "b", "a new one", -1
	resumes := func(what string, topic uint64, mark position, commit kadm.Offset, next int64, lineage string) {
		t.Helper()
		got := resume(topic, mark, commit, commit.At != none, atEnd)
		if got.Lineage != ours && got.Lineage != theirs && got.Lineage != "" {
			got.Lineage = fresh
		}
		if want := (position{topic, lineage, next}); got != want {
			t.Errorf("%s: got %+v, want %+v", what, got, want)
		}
	}
	mark := position{1, ours, 50}
	resumes("a new group", 1, position{}, kadm.Offset{At: none}, atEnd, fresh)
	resumes("a new node", 1, position{}, kadm.Offset{At: 40, Metadata: ours}, 40, ours)
	resumes("a kill before the commit", 1, mark, kadm.Offset{At: 40, Metadata: ours}, 50, ours)
	resumes("another node read on", 1, mark, kadm.Offset{At: 60, Metadata: ours}, 60, ours)
	resumes("a reset", 1, mark, kadm.Offset{At: 40}, 40, fresh)
	resumes("a reset that another node took up", 1, mark, kadm.Offset{At: 40, Metadata: theirs}, 40, theirs)
	resumes("expired offsets", 1, mark, kadm.Offset{At: none}, 50, ours)
	resumes("a new topic", 2, mark, kadm.Offset{At: none}, atStart, fresh)
	resumes("a new topic with the old one's commit", 2, mark, kadm.Offset{At: 40, Metadata: ours}, atStart, fresh)
	resumes("a new topic that another node took up", 2, mark, kadm.Offset{At: 5, Metadata: theirs}, 5, theirs)
	resumes("brokers that have begun to give ids", 1, position{0, ours, 50}, kadm.Offset{At: 40, Metadata: ours}, 50, ours)
	resumes("no ids and no commit", 0, position{0, ours, 50}, kadm.Offset{At: none}, atEnd, fresh)
}
