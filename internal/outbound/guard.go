// Package outbound keeps requests to addresses that a member typed away from the server's own machine and network.
package outbound

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Guard decides which addresses may be reached. The zero value allows only public ones.
type Guard struct {
	// Allow is the ranges that may be reached although they are not public.
	Allow []netip.Prefix
}

// BlockedError is the refusal of an address. Its text may be shown to whoever typed it.
type BlockedError struct {
	Address netip.Addr
	Kind    string // such as "loopback"
}

func (e *BlockedError) Error() string {
	return fmt.Sprintf("%s is not a public address (%s); to reach it, whoever runs Plimsoll adds it to PLIMSOLL_OUTBOUND_ALLOW (--outbound-allow)", e.Address, e.Kind)
}

// Check returns a *BlockedError unless address may be reached.
func (g Guard) Check(address netip.Addr) error {
	address = address.WithZone("").Unmap()
	target := carried(address)
	kind := kindOf(target)
	if kind == "" || slices.ContainsFunc(g.Allow, func(p netip.Prefix) bool { return p.Contains(address) || p.Contains(target) }) {
		return nil
	}
	return &BlockedError{address, kind}
}

// CheckHost checks what can be known of a URL's host without asking DNS, so that a mistake shows when it is saved.
func (g Guard) CheckHost(host string) error {
	if address, err := netip.ParseAddr(host); err == nil {
		return g.Check(address)
	}
	// Some resolvers and proxies read 2130706433 or 0x7f.1 as an address. No name ends in such a label.
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	if last := name[strings.LastIndexByte(name, '.')+1:]; strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return fmt.Errorf("%q is neither a name nor an IP address in its usual form", host)
	}
	if strings.HasSuffix("."+name, ".localhost") && g.Check(netip.IPv6Loopback()) != nil {
		return g.Check(netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	}
	return nil
}

func kindOf(address netip.Addr) string {
	switch {
	case address.IsLoopback():
		return "loopback"
	case address.IsUnspecified(), within(address, "0.0.0.0/8"):
		return "unspecified"
	case address.IsPrivate(), within(address, "fec0::/10", "64:ff9b:1::/48"):
		return "private"
	case address.IsLinkLocalUnicast():
		return "link-local"
	case within(address, "100.64.0.0/10"):
		return "carrier-grade NAT"
	// The last is Azure's service for its own machines.
	case !address.IsGlobalUnicast(), within(address, "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "::/64", "2001::/32", "168.63.129.16/32"):
		return "reserved"
	}
	return ""
}

// carried returns the IPv4 address to which NAT64 or 6to4 would deliver, or else address itself.
func carried(address netip.Addr) netip.Addr {
	switch bytes := address.As16(); {
	case within(address, "64:ff9b::/96"):
		return netip.AddrFrom4([4]byte(bytes[12:]))
	case within(address, "2002::/16"):
		return netip.AddrFrom4([4]byte(bytes[2:6]))
	}
	return address
}

func within(address netip.Addr, ranges ...string) bool {
	return slices.ContainsFunc(ranges, func(text string) bool { return netip.MustParsePrefix(text).Contains(address) })
}
