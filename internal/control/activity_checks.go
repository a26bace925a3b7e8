package control

import (
	"cmp"
	"encoding/base64"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// The limits on activity settings, which every node holds in memory.
const (
	maxActivityList  = 100 // categories, context keys, stage labels or origins
	maxSentenceRunes = 500
	maxLogoBytes     = 128 << 10 // of its URL
)

var (
	categoryName = regexp.MustCompile(`^[a-z0-9][a-z0-9_.-]{0,63}$`)
	hexColor     = regexp.MustCompile(`^#?([0-9a-f]{3}|[0-9a-f]{6})$`)
	hostName     = regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*$`)
	imagePrefix  = regexp.MustCompile(`^data:image/(png|jpeg|gif|webp|svg\+xml);base64,`)
)

// checked returns the settings in the one spelling that is stored.
func (a ActivitySettings) checked() (_ ActivitySettings, err error) {
	if max(len(a.Categories), len(a.ContextKeys), len(a.StageLabels), len(a.EmbedOrigins)) > maxActivityList {
		return a, invalid("categories, context_keys, stage_labels and embed_origins may each have at most %d entries", maxActivityList)
	}
	if a.Categories, err = checkedCategories(a.Categories); err != nil {
		return a, err
	}
	if a.ContextKeys, err = checkedSet(a.ContextKeys, checkedContextKey); err != nil {
		return a, err
	}
	if a.EmbedOrigins, err = checkedSet(a.EmbedOrigins, checkedOrigin); err != nil {
		return a, err
	}
	for stage, label := range a.StageLabels {
		if err := cmp.Or(checkText("the name of a stage", stage, maxNameLength), checkText("the label of a stage", label, maxNameLength)); err != nil {
			return a, err
		}
	}
	a.Brand, err = a.Brand.checked()
	return a, err
}

func checkText(what, text string, most int) error {
	if strings.TrimSpace(text) == "" || utf8.RuneCountInString(text) > most || strings.ContainsFunc(text, unicode.IsControl) {
		return invalid("%s must be 1 to %d characters on one line", what, most)
	}
	return nil
}

func checkedSet(given []string, check func(string) (string, error)) ([]string, error) {
	set, err := convertAll(given, func(item string) (string, error) { return check(strings.TrimSpace(item)) })
	slices.Sort(set)
	return slices.Compact(set), err
}

func checkedContextKey(key string) (string, error) {
	if strings.Contains(key, "*") {
		return "", invalid("context key %q: there are no wildcards, so that a new key stays private; list each one, such as order.id", key)
	}
	return key, checkText("a context key", key, maxNameLength)
}

func checkedCategories(given []FailureCategory) ([]FailureCategory, error) {
	seen := map[string]bool{}
	list, err := convertAll(given, func(c FailureCategory) (FailureCategory, error) {
		switch c.Name = strings.ToLower(strings.TrimSpace(c.Name)); {
		case !categoryName.MatchString(c.Name):
			return c, invalid("category %q: a name is 1 to 64 letters, digits, _, . or -, such as table_missing", c.Name)
		case seen[c.Name]:
			return c, invalid("category %s is listed twice", c.Name)
		case c.Fault != CustomersFault && c.Fault != OperatorsFault:
			return c, invalid("the fault of category %s must be %s or %s", c.Name, CustomersFault, OperatorsFault)
		}
		seen[c.Name] = true
		return c, cmp.Or(checkText("the sentence of category "+c.Name, c.Sentence, maxSentenceRunes),
			checkText("the next_step of category "+c.Name, c.NextStep, maxSentenceRunes))
	})
	switch {
	case err != nil || seen[UnknownCategory]:
		return list, err
	case len(list) == maxActivityList:
		return nil, invalid("there may be at most %d categories, counting %s, which is on every list", maxActivityList, UnknownCategory)
	}
	return append(list, unknownCategory()), nil
}

// checkedOrigin returns an origin as a browser writes it. It has only characters that are safe in any header.
func checkedOrigin(given string) (string, error) {
	refusal := invalid("%q is not an origin; give a scheme and a host without a path or wildcard, such as https://app.example.com", given)
	u, err := url.Parse(given)
	if err != nil || u.User != nil || strings.Trim(u.Path, "/") != "" || strings.ContainsAny(given, "?#") {
		return "", refusal
	}
	usualPort := map[string]uint64{"http": 80, "https": 443}[u.Scheme]
	port, err := strconv.ParseUint(cmp.Or(u.Port(), strconv.FormatUint(usualPort, 10)), 10, 16)
	if usualPort == 0 || port == 0 || err != nil {
		return "", refusal
	}
	host, err := idna.Lookup.ToASCII(u.Hostname())
	if address, notIP := netip.ParseAddr(u.Hostname()); notIP == nil && address.Is6() && address.Zone() == "" && u.Host[0] == '[' {
		host = "[" + address.String() + "]"
	} else if err != nil || len(host) > 253 || !hostName.MatchString(host) {
		return "", refusal
	}
	if port != usualPort {
		host += ":" + strconv.FormatUint(port, 10)
	}
	return u.Scheme + "://" + host, nil
}

func (b Brand) checked() (Brand, error) {
	if b.Name = strings.TrimSpace(b.Name); b.Name != "" {
		if err := checkText("the brand's name", b.Name, maxNameLength); err != nil {
			return b, err
		}
	}
	color := hexColor.FindStringSubmatch(cmp.Or(strings.ToLower(strings.TrimSpace(b.Color)), defaultBrandColor))
	if color == nil {
		return b, invalid("the brand's color must be 3 or 6 hexadecimal digits, such as %s", defaultBrandColor)
	}
	if b.Color = "#" + color[1]; len(color[1]) == 3 {
		c := color[1]
		b.Color = string([]byte{'#', c[0], c[0], c[1], c[1], c[2], c[2]})
	}
	if b.Logo = strings.TrimSpace(b.Logo); b.Logo != "" && !isLogo(b.Logo) {
		return b, invalid("the brand's logo must be an https URL, or a PNG, JPEG, GIF, WebP or SVG image as a base64 data URL of at most %d KiB", maxLogoBytes>>10)
	}
	return b, nil
}

func isLogo(logo string) bool {
	if len(logo) > maxLogoBytes || strings.ContainsAny(logo, " \r\n\"'<>\\") {
		return false
	}
	if prefix := imagePrefix.FindString(logo); prefix != "" {
		image, err := base64.StdEncoding.DecodeString(logo[len(prefix):])
		return err == nil && len(image) > 0
	}
	u, err := url.Parse(logo)
	if err != nil || u.Scheme != "https" || u.User != nil {
		return false
	}
	_, err = checkedOrigin("https://" + u.Host)
	return err == nil
}
