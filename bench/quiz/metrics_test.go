package quiz

import "testing"

func TestSamePoints(t *testing.T) {
	answer := func(pairs ...string) (records []Record) {
		for i := 0; i < len(pairs); i += 2 {
			records = append(records, Record{SeriesField: pairs[i], ValueField: pairs[i+1]})
		}
		return records
	}
	want := answer("a", "1", "b", "NaN")
	if err := SamePoints(answer("b", "NaN", "a", "1.0000000000001"), want); err != nil {
		t.Error(err)
	}
	for _, wrong := range [][]Record{answer("a", "1"), answer("a", "1", "a", "1"), answer("a", "1.00001", "b", "NaN"), answer("a", "1", "b", "0"), answer("a", "+Inf", "b", "NaN")} {
		if SamePoints(wrong, want) == nil {
			t.Errorf("%v passes for %v", wrong, want)
		}
	}
	if SamePoints(nil, nil) == nil {
		t.Error("two empty answers pass")
	}
}
