package dates

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for a machine without the database
)

// Zone is the value of a setting that names a time zone. Its Location is nil if none is named.
type Zone struct{ *time.Location }

// UnmarshalText reads a place, an offset or "local".
func (z *Zone) UnmarshalText(text []byte) (err error) {
	name := strings.TrimSpace(string(text))
	if name == "" {
		return nil
	}
	if strings.EqualFold(name, "local") {
		name = "Local"
	}
	if z.Location, err = time.LoadLocation(name); err == nil {
		return nil
	}
	midnight := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	at, ok := Reader{}.Parse([]byte(midnight.Format(time.DateTime) + " " + name))
	if !ok {
		return fmt.Errorf("%q is not a time zone; give a place such as Europe/Berlin, an offset such as +05:30, or local", name)
	}
	z.Location = time.FixedZone(name, int(midnight.Sub(at).Seconds()))
	return nil
}
