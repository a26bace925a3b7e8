package corpus

import (
	"fmt"
	"strings"
)

// language is what a service is written in, which shows in its stack traces.
type language int

const (
	golang language = iota
	java
	python
	node
	languageCount = iota
)

// stack invents one path through a service's code. As in real logs, the same few recur.
func (a author) stack() string {
	var text strings.Builder
	text.WriteString([languageCount]string{
		golang: "\ngoroutine 1 [running]:",
		java:   "\n" + anyOf(a.random, []string{"java.net.SocketTimeoutException", "java.lang.IllegalStateException", "java.io.IOException"}),
		python: "\nTraceback (most recent call last):",
		node:   "\n" + anyOf(a.random, []string{"TypeError", "AbortError", "RangeError"}),
	}[a.language])
	for range 5 + a.IntN(16) {
		text.WriteString(a.frame())
	}
	return text.String()
}

func (a author) frame() string {
	owner, noun := a.spec.namespace, anyOf(a.random, a.nouns)
	if a.chance(0.5) {
		owner, noun = "framework", anyOf(a.random, []string{"filter", "dispatch", "pool", "retry", "transport"})
	}
	layer, line := a.layer(), 20+a.IntN(600)
	class := capitalized(noun) + capitalized(layer)
	verb := anyOf(a.random, []string{"handle", "invoke", "load", "save", "execute", "apply", "resolve"})
	switch a.language {
	case golang:
		return fmt.Sprintf("\nexample.com/%s/%s.(*%s).%s(...)\n\t/src/%[1]s/%[2]s/%[5]s.go:%d +0x%x", owner, noun, class, verb, layer, line, a.IntN(2048))
	case java:
		return fmt.Sprintf("\n\tat com.example.%s.%s.%s.%s(%[3]s.java:%[5]d)", owner, noun, class, verb, line)
	case python:
		return fmt.Sprintf("\n  File \"/app/%s/%s/%s.py\", line %d, in %s\n    return self.%[3]s.%[5]s(%[2]s)", owner, noun, layer, line, verb)
	default:
		return fmt.Sprintf("\n    at async %s.%s (/app/%s/%s/%s.js:%d:%d)", class, verb, owner, noun, layer, line, 3+a.IntN(40))
	}
}
