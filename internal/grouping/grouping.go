// Package grouping decides which issue an error belongs to, and what that issue is called.
//
// Fingerprints are stored, so the rules of a version never change. To improve them, add a version
// to versions and raise Version: an error then also has its fingerprints under the earlier rules,
// by which it finds the issue that it has always had.
package grouping

import (
	"encoding/hex"

	"github.com/plimsoll/plimsoll/internal/event"
)

// Version is that of the rules by which new issues are made.
const Version = 1

// rules put into a key whatever decides the issue of a fault.
type rules func(k *key, fault *event.Fault)

// versions lists the rules of every version, the oldest first.
func versions() [Version]rules { return [...]rules{version1} }

// Group is the issue of an error.
type Group struct {
	Fingerprint [16]byte
	// Earlier has its fingerprints under older versions, the newest first, where they differ.
	Earlier [][16]byte
	// Title is Type and the first line of Value. Culprit is the route or function at fault.
	Title, Culprit, Type, Value string
}

// Of returns the group of a fault in a service. Its strings may be parts of the fault's.
func Of(service string, fault *event.Fault) Group {
	all := versions()
	return groupBy(all[:], service, fault)
}

func groupBy(all []rules, service string, fault *event.Fault) Group {
	k := key{text: make([]byte, 0, usualKeySize)}
	fingerprint := k.fingerprint(all[len(all)-1], service, fault)
	group := describe(fault, k.subject)
	group.Fingerprint = fingerprint
	for i := len(all) - 2; i >= 0; i-- {
		if earlier := k.fingerprint(all[i], service, fault); earlier != fingerprint {
			group.Earlier = append(group.Earlier, earlier)
		}
	}
	return group
}

// Explanation says why an error is in its issue: two errors have one fingerprint exactly when the
// parts that were used have the same kinds and values.
type Explanation struct {
	Version     int    `json:"version"`
	Fingerprint string `json:"fingerprint"`
	Basis       string `json:"basis" enum:"fingerprint,stack,exception,message" doc:"What mainly decides the issue"`
	Parts       []Part `json:"parts" nullable:"false"`
}

// Part is something in an error that was used for its fingerprint, or left out.
type Part struct {
	Kind   string `json:"kind" enum:"service,fingerprint,type,message,frame,cause,transaction"`
	Value  string `json:"value" doc:"As it was used, or as it was sent if it was left out"`
	Used   bool   `json:"used"`
	Reason string `json:"reason,omitempty" doc:"Why it was left out, or used against the usual rule"`
}

// Explain returns the reasons for the fingerprint that Of gives.
func Explain(service string, fault *event.Fault) Explanation {
	k := key{explains: true}
	fingerprint := k.fingerprint(versions()[Version-1], service, fault)
	return Explanation{Version: Version, Fingerprint: hex.EncodeToString(fingerprint[:]), Basis: k.basis, Parts: k.parts}
}
