package main

import (
	"strings"
	"testing"

	"github.com/plimsoll/plimsoll/bench/system"
)

func TestNoiseMeetsNoTarget(t *testing.T) {
	for added, want := range map[float64]string{-1: "lost in noise", 1: "**missed**", 5: ": met"} {
		var race proxyRace
		race.addRow("p99", 2, "", map[string]float64{bare: added, system.Plimsoll: 9}, target{limit: 2, peer: bare})
		if row := race.table.String(); !strings.Contains(row, want) {
			t.Errorf("beside a bare proxy that adds %v: %s", added, row)
		}
	}
}
