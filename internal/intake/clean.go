package intake

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/plimsoll/plimsoll/internal/event"
	"github.com/plimsoll/plimsoll/internal/redact"
)

// maxCachedNameBytes holds the names of a large fleet: some five thousand.
const maxCachedNameBytes = 1 << 20

// recentBits sizes the table of recent names, so that the hundred or so in daily use seldom collide.
const recentBits = 10

// cleaner turns fields into attributes that are valid UTF-8, redacted and distinctly named.
// What it returns is valid until its next clean.
type cleaner struct {
	attributes []event.Attribute
	kept       []keptField // parallel to attributes
	scratch    []byte

	names     map[string]*name // by the text as it was sent
	recent    [1 << recentBits]*name
	nameBytes int
	turn      uint64 // counts the calls of clean
	displaced map[input]int
}

// name is what is known of an attribute's name, worked out once for many requests.
type name struct {
	sent   string
	text   []byte
	rule   redact.Rule
	sign   sign
	label  []byte // its translation for metrics, made when first needed
	stored *name  // the name itself, unless cleaning changes its text

	turn   uint64 // the last clean that used it,
	index  int    // the attribute that it named then,
	others int    // and the last suffix given to another input that wanted it

	harmless      [48]byte // a recent value that cleaning left as it was
	harmlessBytes int

	frame uint64 // the last frame that used it,
	id    event.KeyID
}

// input identifies what a sender meant as one attribute.
type input struct {
	sent   *name
	source uint64
}

type keptField struct {
	input
	stored *name
}

func (c *cleaner) clean(fields []Field) *Refusal { return c.cleanUnless(0, fields) }

// begin forgets the last record.
func (c *cleaner) begin() {
	if c.nameBytes > maxCachedNameBytes {
		clear(c.names)
		clear(c.recent[:])
		c.nameBytes = 0
	}
	c.turn++
	c.attributes, c.kept, c.scratch = c.attributes[:0], c.kept[:0], c.scratch[:0]
	c.displaced = nil
}

// cleanUnless gives up with errTellsOfModel at a field that is one of signs.
func (c *cleaner) cleanUnless(signs sign, fields []Field) *Refusal {
	c.begin()
	for i := range fields {
		field := &fields[i]
		if len(field.Key) > MaxKeyBytes {
			return ErrKeyTooLong
		}
		sent := c.name(field.Key)
		if sent.sign&signs != 0 && tellsOfModel(sent.sign, field) {
			return errTellsOfModel
		}
		value := &c.place(input{sent, field.Source}).Value
		*value = field.Value
		c.cleanValue(sent, value)
	}
	if c.displaced != nil {
		c.renameDisplaced()
	}
	return nil
}

// cleanValue passes over a string that its name had last time and that needed nothing then, as most do.
func (c *cleaner) cleanValue(n *name, value *event.Value) {
	sent, isString := value.Text, value.Kind == event.String
	if isString && bytes.Equal(sent, n.harmless[:n.harmlessBytes]) {
		return
	}
	value.Text = validUTF8(sent)
	n.rule.Apply(value, &c.scratch)
	if isString && len(sent) <= len(n.harmless) && bytes.Equal(sent, value.Text) {
		n.harmlessBytes = copy(n.harmless[:], sent)
	}
}

// place returns the attribute that an input's value goes in.
func (c *cleaner) place(from input) *event.Attribute {
	stored := from.sent.stored
	if stored.turn != c.turn {
		stored.turn, stored.index, stored.others = c.turn, len(c.kept), 1
	} else if index, repeated := c.earlier(from); repeated {
		return &c.attributes[index]
	}
	c.kept = append(c.kept, keptField{from, stored})
	c.attributes = append(c.attributes, event.Attribute{})
	attribute := &c.attributes[len(c.attributes)-1]
	attribute.Key = stored.text
	return attribute
}

// earlier finds the attribute that an input with a taken name already has. If it has none, the
// next attribute is noted as displaced.
func (c *cleaner) earlier(from input) (index int, repeated bool) {
	if index = from.sent.stored.index; c.kept[index].input == from {
		return index, true
	}
	if index, repeated = c.displaced[from]; !repeated {
		if c.displaced == nil {
			c.displaced = map[input]int{}
		}
		c.displaced[from] = len(c.kept)
	}
	return index, repeated
}

// renameDisplaced adds _2, _3 and so on. It runs last, so as never to take a name that was sent.
func (c *cleaner) renameDisplaced() {
	for i := range c.kept {
		wanted := c.kept[i].stored
		if wanted.index == i {
			continue
		}
		free := wanted
		for free.turn == c.turn {
			wanted.others++
			free = c.storedName(string(wanted.text) + "_" + strconv.Itoa(wanted.others))
		}
		free.turn = c.turn
		c.kept[i].stored, c.attributes[i].Key = free, free.text
	}
}

// name looks among the recent names first, which is quicker than the map.
func (c *cleaner) name(key []byte) *name {
	if len(key) == 0 {
		return c.lookUp(key)
	}
	const fibonacci = 0x9E3779B9
	sample := uint32(len(key)) | uint32(key[0])<<8 | uint32(key[len(key)/2])<<16 | uint32(key[len(key)-1])<<24
	recent := &c.recent[sample*fibonacci>>(32-recentBits)]
	if *recent == nil || (*recent).sent != string(key) {
		*recent = c.lookUp(key)
	}
	return *recent
}

func (c *cleaner) lookUp(key []byte) *name {
	if known := c.names[string(key)]; known != nil {
		return known
	}
	text := c.text(key)
	stored := c.storedName(string(text))
	if bytes.Equal(text, key) {
		return stored
	}
	return c.remember(string(key), &name{rule: redact.RuleFor(validUTF8(key)), stored: stored})
}

// storedName returns the one name that stands for clean text.
func (c *cleaner) storedName(text string) *name {
	if known := c.names[text]; known != nil {
		return known.stored
	}
	n := &name{text: []byte(text)}
	n.rule, n.sign, n.stored = redact.RuleFor(n.text), signOf(n.text), n
	return c.remember(text, n)
}

func (c *cleaner) remember(key string, n *name) *name {
	c.names[key], n.sent = n, key
	c.nameBytes += len(key) + len(n.text) + mapEntryBytes
	return n
}

func (c *cleaner) text(text []byte) []byte { return redact.Text(validUTF8(text), &c.scratch) }

func (c *cleaner) message(value event.Value) []byte {
	if value.Kind == event.String {
		return c.text(value.Text)
	}
	value.Text = validUTF8(value.Text)
	c.name([]byte("message")).rule.Apply(&value, &c.scratch)
	start := len(c.scratch)
	c.scratch = value.AppendJSON(c.scratch)
	return c.scratch[start:]
}

func (c *cleaner) size() int { return cap(c.scratch) + c.nameBytes }

// release drops what points into the request's body, which a pooled cleaner would keep alive.
func (c *cleaner) release() { clear(c.attributes[:cap(c.attributes)]) }

func validUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.ToValidUTF8(text, []byte(string(utf8.RuneError)))
}
