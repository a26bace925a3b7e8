package demo

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strings"
)

// dice makes the shop's choices.
type dice struct{ *rand.Rand }

// diceFor returns dice that always fall the same for a name.
func diceFor(name string) dice {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // a hash takes any write
	return dice{rand.New(rand.NewPCG(hash.Sum64(), 0))}
}

func (d dice) chance(share float64) bool { return d.Float64() < share }

// about returns a number with this median and a long tail, as durations have.
func (d dice) about(median float64) float64 { return median * math.Exp(0.45*d.NormFloat64()) }

// arrivals returns how many independent events happen in a second, given how many do on average.
func (d dice) arrivals(rate float64) (count int) {
	for at := d.ExpFloat64(); at < rate; at += d.ExpFloat64() {
		count++
	}
	return count
}

// oneOf favours the first choices.
func (d dice) oneOf(choices ...string) string {
	return choices[int(math.Pow(d.Float64(), 1.6)*float64(len(choices)))]
}

func (d dice) text(alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[d.IntN(len(alphabet))]
	}
	return string(text)
}

func (d dice) hex(length int) string { return d.text("0123456789abcdef", length) }

func (d dice) handle() string {
	return d.oneOf("quiet", "amber", "brisk", "misty", "lucky", "rusty", "sunny", "tidal", "woolly", "zesty", "nimble", "polar", "dusky", "salty") + "_" +
		d.oneOf("otter", "heron", "badger", "puffin", "marten", "gecko", "walrus", "lynx", "newt", "ibis", "tapir", "wombat", "plover", "stoat", "krill")
}

// address is in a range that is kept for documentation.
func (d dice) address() string {
	return fmt.Sprintf("%s.%d", d.oneOf("203.0.113", "198.51.100", "192.0.2"), 1+d.IntN(254))
}

func (d dice) carrier() string {
	return d.oneOf("parcelway", "swiftpost", "northfreight", "cyclecourier")
}

func (d dice) warehouse() string { return d.oneOf("harbour", "airfield", "riverside", "uplands") }

type product struct {
	slug, sku string
	price     float64
}

func (d dice) product() product {
	kind := d.oneOf("kettle", "lantern", "raincoat", "backpack", "teapot", "compass", "blanket", "boots", "hammock", "flask", "notebook", "stove")
	style := d.oneOf("classic", "copper", "alpine", "compact", "harbour")
	return product{
		slug:  style + "-" + kind,
		sku:   fmt.Sprintf("%s-%d", strings.ToUpper(kind[:3]), 1000+37*int(style[2])),
		price: float64(6*len(kind)+int(style[2])%23) - 0.05,
	}
}

func rounded(number float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(number*scale) / scale
}
