package operation

const (
	// maxDepth is deeper than the routes of any API. What lies below it is a tree of files.
	maxDepth = 12
	// maxSegment is longer than any word that a person chose.
	maxSegment = 80
)

// appendPath appends a path without its query and its ids. If learn is set, its segments count
// towards finding the ids that no rule can see.
func (g *group) appendPath(dst, path []byte, learn bool) []byte {
	start, at := len(dst), g.root()
	for depth := 0; hasPrefix(path, "/"); {
		size := lead(path[1:], func(c byte) bool { return c != '/' && c != '?' && c != '#' && c != ';' })
		segment := path[1 : 1+size]
		if path = path[1+size:]; hasPrefix(path, ";") { // parameters, such as a session's id
			path = path[lead(path, func(c byte) bool { return c != '/' && c != '?' }):]
		}
		if size == 0 {
			continue
		}
		if depth++; depth > maxDepth {
			return append(dst, "/"+ellipsis...)
		}
		dst, at = g.appendSegment(append(dst, '/'), at, segment, learn)
	}
	if len(dst) == start {
		dst = append(dst, '/')
	}
	return dst
}

// appendSegment appends a segment that follows the place at, and returns the place after it.
// Places are nil off the paths that have been learnt.
func (g *group) appendSegment(dst []byte, at *place, segment []byte, learn bool) ([]byte, *place) {
	if next := at.follow(segment, learn); next != nil {
		return append(dst, segment...), next
	}
	start := len(dst)
	if len(segment) > maxSegment || isPlainID(segment) {
		dst = append(dst, anyID...)
	} else {
		dst = appendText(dst, segment)
	}
	if next := at.follow(dst[start:], learn); next != nil {
		return dst, next
	}
	if !learn {
		if at != nil && at.wide {
			return append(dst[:start], anyID...), at.anyValue
		}
		return dst, nil
	}
	next := at.add(dst[start:], &g.learnt)
	if next == at.anyValue {
		dst = append(dst[:start], anyID...)
	}
	return dst, next
}
