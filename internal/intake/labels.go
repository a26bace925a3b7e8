package intake

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/prometheus/otlptranslator"

	"github.com/plimsoll/plimsoll/internal/event"
)

// redactedLabel keeps apart the series that differ only in what was masked. Merged, their samples would overwrite each other.
const redactedLabel = "plimsoll_redacted"

// Description is a series as its sender gave it.
type Description struct {
	// Labels keep their names, which must be distinct. One is event.NameLabel.
	Labels []Field
	// Attributes are OpenTelemetry's, and get the names that Prometheus would give them.
	Attributes []Field
	// Target, if the protocol has resources, gives the service and environment. Otherwise the labels do.
	Target   *Target
	Metadata event.Metadata // stored if it has a Type
}

// Label adds to Labels.
func (d *Description) Label(name, value []byte) {
	d.Labels = append(d.Labels, Field{Key: name, Value: event.StringValue(value)})
}

// Refusals of a series.
var (
	ErrTooManyLabels  = invalid("too_many_labels", fmt.Sprintf("the series has more than %d labels", MaxLabels))
	errLabelsTooLarge = invalid("labels_too_large", fmt.Sprintf("the series' labels are larger than %d KiB", MaxLabelBytes>>10))
	errNoMetricName   = Malformed("the series has no metric name")
	errNoLabelName    = Malformed("a label has no usable name")
)

// labeller is the memory in which a Batch turns a Description into labels.
type labeller struct {
	description Description
	labels      []label
	encoded     event.Labels
	origin      event.Origin
	masked      []label // as they were sent
}

type label struct {
	name, value []byte
	attribute   []byte // the name from which it was translated, if it was
}

func (l *labeller) emptyDescription() *Description {
	d := &l.description
	*d = Description{Labels: d.Labels[:0], Attributes: d.Attributes[:0]}
	return d
}

// release drops what points into the request's body, which a pooled labeller would keep alive.
func (l *labeller) release() { *l = labeller{encoded: l.encoded, origin: l.origin} }

// labelsOf returns the labels to store, which are valid until the next call.
func (b *Batch) labelsOf(d *Description) (event.Labels, *Refusal) {
	if refusal := b.checkSize(d); refusal != nil {
		return nil, refusal
	}
	l, c := &b.labeller, &b.cleaner
	c.begin()
	l.labels, l.masked = l.labels[:0], l.masked[:0]
	for i := range d.Labels {
		field := &d.Labels[i]
		if len(field.Key) == 0 {
			return nil, errNoLabelName
		}
		n := c.name(field.Key)
		if namesKubernetesSecret(d, field.Key) {
			l.add(c, c.name([]byte("secret_name")), field, label{name: field.Key})
		} else {
			l.add(c, n, field, label{name: n.stored.text})
		}
	}
	own := len(l.labels)
	for i := range d.Attributes {
		n := c.name(d.Attributes[i].Key)
		translated := c.labelName(n.stored)
		if len(translated) == 0 {
			return nil, errNoLabelName
		}
		l.add(c, n, &d.Attributes[i], label{name: translated, attribute: n.stored.text})
	}
	l.giveWay(own)
	if len(l.masked) > 0 {
		l.labels = append(l.labels, label{name: []byte(redactedLabel), value: l.maskedID(b.gate.config.SecretKey), attribute: []byte(redactedLabel)})
	}
	return l.encode()
}

// checkSize also counts the description towards the request's growth, since it may be spelled out from few bytes.
func (b *Batch) checkSize(d *Description) *Refusal {
	if len(d.Labels)+len(d.Attributes) > MaxLabels {
		return ErrTooManyLabels
	}
	size := 0
	for _, fields := range [...][]Field{d.Labels, d.Attributes} {
		for i := range fields {
			if size += len(fields[i].Key) + len(fields[i].Value.Text); len(fields[i].Key) > MaxKeyBytes {
				return ErrKeyTooLong
			}
		}
	}
	if size > MaxLabelBytes {
		return errLabelsTooLarge
	}
	b.repeated += size
	b.account()
	return b.failure
}

// namesKubernetesSecret recognises the label in which kube-state-metrics gives the name of a Secret.
func namesKubernetesSecret(d *Description, name []byte) bool {
	return string(name) == "secret" && slices.ContainsFunc(d.Labels, func(f Field) bool {
		return string(f.Key) == event.NameLabel && bytes.HasPrefix(f.Value.Text, []byte("kube_"))
	})
}

// add gives a label the field's value, cleaned as is right under n. An empty value is the same as no label.
func (l *labeller) add(c *cleaner, n *name, field *Field, added label) {
	value := field.Value
	if key := string(field.Key); key != event.NameLabel && key != instanceLabel || !c.isJoinedName(value.Text) {
		c.cleanValue(n, &value)
	}
	added.value = c.labelValue(value)
	if value.Kind != field.Value.Kind || !bytes.Equal(value.Text, field.Value.Text) || n != n.stored {
		l.masked = append(l.masked, label{name: field.Key, value: c.labelValue(field.Value)})
	}
	if len(added.value) > 0 {
		l.labels = append(l.labels, added)
	}
}

// isJoinedName reports whether text is harmless words between colons, as in a recording rule's job:token:rate5m or
// the address auth-token:8080. Read whole, those would pass for a secret after its name.
func (c *cleaner) isJoinedName(text []byte) bool {
	if !bytes.Contains(text, []byte{':'}) || len(bytes.Trim(text, joinedNameBytes)) > 0 {
		return false
	}
	for word := range bytes.SplitSeq(text, []byte{':'}) {
		if !bytes.Equal(c.text(word), word) {
			return false
		}
	}
	return true
}

const joinedNameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:"

// labelValue spells a value as Prometheus does, with 1 for the float 1.0 and nothing for null.
func (c *cleaner) labelValue(value event.Value) []byte {
	switch {
	case value.Kind == event.JSON && string(value.Text) == "null":
		return nil
	case value.Kind == event.String || value.Kind == event.JSON:
		return value.Text
	}
	start := len(c.scratch)
	c.scratch = value.AppendJSON(c.scratch)
	return bytes.TrimSuffix(c.scratch[start:], []byte(".0"))
}

// labelName keeps a name that Prometheus has no translation of, such as one without a Latin letter.
func (c *cleaner) labelName(n *name) []byte {
	if n.label == nil {
		namer := otlptranslator.LabelNamer{UnderscoreLabelSanitization: true, PreserveMultipleUnderscores: true} //nolint:staticcheck // deprecated, but Prometheus's default
		translated, err := namer.Build(string(n.text))
		if err != nil {
			translated = string(n.text)
		}
		n.label = []byte(translated)
		c.nameBytes += len(translated)
	}
	return n.label
}

// giveWay renames the attributes that contradict one of the first own labels, as Prometheus does when it scrapes.
func (l *labeller) giveWay(own int) {
	for i := len(l.labels) - 1; i >= own; i-- {
		attribute := &l.labels[i]
		taken := slices.IndexFunc(l.labels[:own], func(other label) bool { return bytes.Equal(other.name, attribute.name) })
		switch {
		case taken < 0:
		case bytes.Equal(l.labels[taken].value, attribute.value):
			l.labels = slices.Delete(l.labels, i, i+1)
		default:
			attribute.name = append([]byte("exported_"), attribute.name...)
		}
	}
}

// maskedID is keyed, or a short secret could be found from it by trial.
func (l *labeller) maskedID(secretKey string) []byte {
	const idBytes = 6
	slices.SortFunc(l.masked, byName)
	sent := event.Labels(redactedLabel)
	for _, masked := range l.masked {
		sent = sent.Append(masked.name, masked.value)
	}
	mac := hmac.New(sha256.New, []byte(secretKey))
	mac.Write(sent)
	return hex.AppendEncode(nil, mac.Sum(nil)[:idBytes])
}

func byName(a, b label) int {
	if order := bytes.Compare(a.name, b.name); order != 0 {
		return order
	}
	return bytes.Compare(a.attribute, b.attribute)
}

// encode joins the values of attributes that were translated to one name with semicolons, as Prometheus does.
func (l *labeller) encode() (event.Labels, *Refusal) {
	slices.SortStableFunc(l.labels, byName)
	l.encoded = l.encoded[:0]
	for i := 0; i < len(l.labels); i++ {
		name, value := l.labels[i].name, l.labels[i].value
		for ; i+1 < len(l.labels) && bytes.Equal(l.labels[i+1].name, name); i++ {
			if l.labels[i+1].attribute == nil {
				return nil, Malformed(fmt.Sprintf("the series has the label %q twice", name))
			}
			value = slices.Concat(value, []byte{';'}, l.labels[i+1].value)
		}
		l.encoded = l.encoded.Append(name, value)
	}
	switch name := l.encoded.Get(event.NameLabel); {
	case len(name) == 0:
		return nil, errNoMetricName
	case len(name) > MaxKeyBytes:
		return nil, invalid(ErrKeyTooLong.Reason, fmt.Sprintf("the metric's name is longer than %d bytes", MaxKeyBytes))
	}
	return l.encoded, nil
}

// originOf returns the service and environment of a series with these labels.
func (d *Description) originOf(labels event.Labels) (service, environment []byte) {
	if d.Target != nil {
		return d.Target.resource.service, d.Target.resource.environment
	}
	rank := len(environmentLabels)
	var job []byte
	for name, value := range labels.All() {
		switch i := slices.Index(environmentLabels[:rank], string(name)); {
		case i >= 0:
			environment, rank = value, i
		case string(name) == "service_name":
			service = value
		case string(name) == jobLabel:
			_, inNamespace, _ := bytes.Cut(value, []byte{'/'})
			job = firstText(inNamespace, value)
		}
	}
	return cutName(firstText(service, job)), cutName(environment)
}

// environmentLabels are in order of preference.
var environmentLabels = [...]string{environmentLabel, "deployment_environment", "environment", "env"}

func firstText(texts ...[]byte) []byte {
	if i := slices.IndexFunc(texts, func(text []byte) bool { return len(text) > 0 }); i >= 0 {
		return texts[i]
	}
	return nil
}
