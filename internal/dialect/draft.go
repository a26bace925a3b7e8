package dialect

import (
	"encoding/json"
	"slices"
)

const (
	// maxMembers and maxItems are past any real reply, and keep look-ups short.
	maxMembers = 128
	maxItems   = 4096
	// nodeSize is about what a node takes in memory.
	nodeSize = 128
)

// node is a JSON value that is being put together.
type node struct {
	key      string
	index    int64 // by which a stream names this element
	shape    shape
	data     []byte
	children []*node
}

type shape uint8

const (
	asObject shape = iota
	asArray
	asWritten   // data is JSON
	asText      // data is a string's escaped content, so even a character split between events is joined
	asArguments // data is the escaped content of a string that spells JSON
)

// find returns a member, or nil.
func (n *node) find(key string) *node {
	if n == nil {
		return nil
	}
	for _, child := range n.children {
		if child.key == key {
			return child
		}
	}
	return nil
}

// written returns what was set whole.
func (n *node) written() value {
	if n == nil || n.shape != asWritten {
		return nil
	}
	return n.data
}

func (n *node) isEmpty() bool { return n == nil || n.shape == asWritten && n.written().isEmpty() }

func (n *node) last() *node {
	if n == nil || len(n.children) == 0 {
		return nil
	}
	return n.children[len(n.children)-1]
}

// put sets a member outside any draft's bounds.
func (n *node) put(key string, v value) {
	member := n.find(key)
	if member == nil {
		if len(n.children) >= maxMembers {
			return
		}
		member = &node{key: key}
		n.children = append(n.children, member)
	}
	member.shape, member.data, member.children = asWritten, append(member.data[:0], v...), nil
}

func (n *node) appendTo(dst []byte) value {
	switch n.shape {
	case asWritten:
		return append(dst, n.data...)
	case asArguments:
		if arguments := appendUnescaped(nil, n.data); json.Valid(arguments) {
			return append(dst, arguments...)
		}
		fallthrough
	case asText:
		return append(append(append(dst, '"'), n.data...), '"')
	}
	brackets := "{}"
	if n.shape == asArray {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			dst = append(dst, ',')
		}
		if n.shape == asObject {
			dst = append(append(dst, quote(child.key)...), ':')
		}
		dst = child.appendTo(dst)
	}
	return append(dst, brackets[1])
}

// draft is a streamed reply in the shape that it would have without streaming. What it has no room for
// is left out: a method returns nil for such a node, and does nothing when given nil.
type draft struct {
	root node
	size int
	cut  bool
	full bool // of text, which must not go on after a gap
}

// fits takes room. Small things have some of their own, so a reply with too much text still has its ending.
func (d *draft) fits(size int) bool {
	limit := maxReply
	if size <= 1<<10 {
		limit += 64 << 10
	}
	if size > 0 && d.size+size > limit {
		d.cut = true
		return false
	}
	d.size += size
	return true
}

// reshape makes n an object or an array, and keeps what was set whole as its children.
func (d *draft) reshape(n *node, to shape) {
	if n.shape == to {
		return
	}
	was := n.written()
	n.shape, n.data, n.children = to, nil, nil
	if d.size -= len(was); to == asObject {
		d.setAll(n, was)
		return
	}
	for item := range was.items() {
		d.set(d.push(n), item)
	}
}

func (d *draft) adopt(parent *node, key string, most int) *node {
	if len(parent.children) >= most || !d.fits(nodeSize+len(key)) {
		d.cut = true
		return nil
	}
	child := &node{key: string([]byte(key)), index: int64(len(parent.children))}
	parent.children = append(parent.children, child)
	return child
}

// member finds or adds a member of an object.
func (d *draft) member(object *node, key string) *node {
	if object == nil {
		return nil
	}
	d.reshape(object, asObject)
	if member := object.find(key); member != nil {
		return member
	}
	return d.adopt(object, key, maxMembers)
}

// push adds an element to an array.
func (d *draft) push(array *node) *node {
	if array == nil {
		return nil
	}
	d.reshape(array, asArray)
	return d.adopt(array, "", maxItems)
}

// item finds or adds the element that a stream names by an index. Elements stay in the order of those.
func (d *draft) item(array *node, index int64) *node {
	if array == nil {
		return nil
	}
	d.reshape(array, asArray)
	at := len(array.children)
	for ; at > 0 && array.children[at-1].index >= index; at-- {
		if array.children[at-1].index == index {
			return array.children[at-1]
		}
	}
	item := d.push(array)
	if item != nil {
		item.index = index
		array.children = slices.Insert(array.children[:len(array.children)-1], at, item)
	}
	return item
}

// footprint returns the room that a node's content has taken.
func (n *node) footprint() int {
	size := len(n.data)
	for _, child := range n.children {
		size += nodeSize + len(child.key) + child.footprint()
	}
	return size
}

func (d *draft) set(n *node, v value) {
	if n != nil && v != nil && d.fits(len(v)-n.footprint()) {
		n.shape, n.data, n.children = asWritten, append(n.data[:0], v...), nil
	}
}

// update sets a member, unless that would put nothing in place of something.
func (d *draft) update(object *node, key string, v value) {
	if v != nil && (!v.isEmpty() || object.find(key) == nil) {
		d.set(d.member(object, key), v)
	}
}

func (d *draft) setAll(object *node, members value) {
	for key, v := range members.members() {
		d.update(object, string(key), v)
	}
}

// extend adds a piece to a string.
func (d *draft) extend(n *node, piece value) {
	if n == nil || !piece.isString() {
		return
	}
	if n.shape != asText && n.shape != asArguments {
		n.shape, n.data, n.children = asText, n.written().escaped(), nil
	}
	if d.full = d.full || d.size+len(piece) > maxReply; d.full {
		d.cut = true
		return
	}
	n.data, d.size = append(n.data, piece.escaped()...), d.size+len(piece.escaped())
}
