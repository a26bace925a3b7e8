package activity

import "testing"

func FuzzCursor(f *testing.F) {
	for _, cursor := range []string{place{1798884000e9, 7}.cursor(), place{-1, 7}.cursor(), "%"} {
		f.Add(cursor)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		if p, err := parseCursor(cursor); err == nil {
			if again, err := parseCursor(p.cursor()); err != nil || again != p || p.time < 0 {
				t.Errorf("%+v came back as %+v, %v", p, again, err)
			}
		}
	})
}
