package document

import (
	"bytes"
	"sync"

	"github.com/plimsoll/plimsoll/internal/intake"
)

// Most of a line from Kubernetes is its container's metadata, byte for byte as on the container's other lines.
// So that object is parsed, redacted and encoded once, and from then on recognised and cut out unread.

const (
	// maxKnownBytes holds the metadata of some five thousand containers.
	maxKnownBytes = 32 << 20
	// maxMetadataBytes keeps one odd container from pushing out many ordinary ones.
	maxMetadataBytes = 64 << 10
	// headBytes reaches past the name of the pod or the id of the container, with which shippers begin.
	headBytes = 96
	// maxAlike is how many containers with the same head are told apart: a pod and its sidecars.
	maxAlike = 8
)

// knownContainer is a container and the JSON object that it was read from.
type knownContainer struct {
	*container
	object []byte
}

// knownContainers finds a container by the text that starts with its object.
type knownContainers struct {
	mu     sync.RWMutex
	byHead map[string][]knownContainer
	bytes  int
}

// head is the start of the object that text starts with, and never reaches beyond it.
func head(text []byte) []byte {
	start, _, _ := bytes.Cut(text[:min(len(text), headBytes)], []byte{'}'})
	return start
}

func (k *knownContainers) find(text []byte) knownContainer {
	k.mu.RLock()
	defer k.mu.RUnlock()
	for _, known := range k.byHead[string(head(text))] {
		if bytes.HasPrefix(text, known.object) {
			return known
		}
	}
	return knownContainer{}
}

func (k *knownContainers) remember(known knownContainer) {
	const entryBytes = 512
	size := len(known.object) + 2*(known.named.Size()+known.unnamed.Size()) + entryBytes // twice, for its logFile
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.byHead == nil || k.bytes+size > maxKnownBytes {
		k.byHead, k.bytes = map[string][]knownContainer{}, 0
	}
	key := string(head(known.object))
	alike := k.byHead[key]
	k.byHead[key] = append(alike[max(0, len(alike)-maxAlike+1):], known)
	k.bytes += size
}

// parse reads a JSON object into d.object, but for the metadata of its container, which goes in d.container.
func (d *Reader) parse(text []byte) *intake.Refusal {
	if d.ofActivities {
		return d.object.Parse(text)
	}
	d.container = nil
	refusal := d.object.parse(text, d.skipMetadata)
	if refusal == nil && d.container != nil {
		if !d.object.hasMetadata() {
			return nil
		}
		refusal = d.object.Parse(text) // the rest of the metadata may add to the container
	}
	if refusal == nil {
		d.container = d.object.takeContainer(d.batch)
	}
	return refusal
}

// skipMetadata is the shortcut past a record's first metadata, if that is a container's and nothing else.
func (d *Reader) skipMetadata(text []byte) int {
	if d.container != nil || !d.recognise(text) {
		return 0
	}
	d.container = d.last.container
	return len(d.last.object)
}

func (o *Object) hasMetadata() bool {
	for i := range o.fields {
		if _, isMetadata := metadataName(o.fields[i].Key); isMetadata {
			return true
		}
	}
	return false
}

// recognise sets d.last to the container whose object text starts with, if that holds nothing else.
func (d *Reader) recognise(text []byte) bool {
	if d.last.container != nil && bytes.HasPrefix(text, d.last.object) {
		return true
	}
	if d.last = d.known.find(text); d.last.container != nil {
		return true
	}
	end, whole := valueEnd(text[:min(len(text), maxMetadataBytes)], anyIndent)
	d.metadata.Reset()
	if parsed, err := d.metadata.members(text[:end], 0, path{key: []byte(metadataKey), depth: 1}, nil); !whole || err != nil || parsed != end {
		return false
	}
	c := d.metadata.takeContainer(d.batch)
	if c == nil || len(d.metadata.fields) > 0 {
		return false
	}
	d.last = knownContainer{c, bytes.Clone(text[:end])}
	d.known.remember(d.last)
	return true
}
