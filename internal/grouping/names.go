package grouping

import (
	"cmp"
	"strings"

	"github.com/plimsoll/plimsoll/internal/event"
)

// call is what stays the same of a frame from one build, host and browser to the next.
type call struct {
	place     string // a class, a package or a file
	function  string // empty if it is anonymous
	generated bool   // a proxy or the like, which only passes the call on
}

// A column past this is in a minified file.
const minifiedColumn = 300

func callOf(language language, frame *event.StackFrame) call {
	file := fileOf(language, cmp.Or(frame.Filename, frame.Path))
	place := cmp.Or(file, frame.Module)
	switch language {
	case golang:
		return call{place: cmp.Or(goPackage(frame.Module), file), function: goFunction(frame.Function)}
	case java:
		return javaCall(cmp.Or(frame.Module, file), frame.Function)
	case dotnet:
		return dotnetCall(frame.Module, frame.Function, file)
	case javascript:
		return call{place: place, function: scriptFunction(frame)}
	case python:
		if name := afterLast(frame.Function, "."); name == "<module>" || !strings.HasPrefix(name, "<") {
			return call{place: place, function: name}
		}
		return call{place: place}
	case php:
		if strings.Contains(frame.Function, "{closure") || frame.Function == "{main}" {
			return call{place: place}
		}
		return call{place: place, function: afterLast(frame.Function, ":>")}
	case ruby:
		return call{place: place, function: rubyFunction(frame.Function)}
	}
	return call{place: place, function: nativeFunction(frame.Function)}
}

// fileOf adds the folder to a name that a framework gives to a file in each, such as views.py or route.ts.
// Their functions are named alike too. Folders such as v2, [id] and a release's tell nothing.
func fileOf(language language, path string) string {
	name := fileName(language, path)
	if language == python && isAny(name, "__init__", "views", "models", "tasks", "serializers", "forms", "admin", "routes", "router") ||
		language == javascript && isAny(name, "route", "page", "layout", "+page", "+layout", "+server") {
		for folders := before(path, "?"); strings.ContainsAny(folders, `/\`); {
			folders = folders[:strings.LastIndexAny(folders, `/\`)]
			if folder := afterLast(folders, `/\`); isAlphanumericAt(folder, 0) && !isValue(folder) {
				return folder + "/" + name
			}
		}
	}
	return name
}

// fileName returns the name of a file without its folders, query, extensions and build hash.
func fileName(language language, path string) string {
	path, _, _ = strings.Cut(path, "?")
	name, _, _ := strings.Cut(afterLast(path, `/\`), "#")
	if language != javascript {
		name, _, _ = cutLast(name, ".")
		if len(name) >= 32 && isValue(name) { // a compiled template
			return placeholder
		}
		return name
	}
	name, extensions, _ := strings.Cut(name, ".")
	if extensions == "" && strings.HasPrefix(path, "http") { // a script in a page, which may have any address
		return placeholder
	}
	// Rollup and esbuild add eight characters, which may include a hyphen, or use nothing else.
	const hashSize = 8
	if at := len(name) - hashSize - 1; at > 0 && name[at] == '-' && strings.ContainsAny(name[at:], digits+capitals) {
		name = name[:at]
	} else if len(name) == hashSize && extensions == "js" && strings.HasPrefix(path, "http") && strings.ContainsAny(name, digits+capitals) {
		return placeholder
	}
	for {
		rest, last, found := cutLast(name, "-")
		switch {
		case found && isValue(last):
			name = rest
		case !found && (len(name) >= hashSize && isValue(name) || isNumber(name)):
			return placeholder
		default:
			return name
		}
	}
}

// goPackage drops the major version from the end of an import path.
func goPackage(path string) string {
	if rest, version, ok := cutLast(path, "/v"); ok && isNumber(version) {
		path = rest
	}
	return afterLast(path, "/")
}

// goFunction names a closure, such as "(*Cart).Add.func2.1" or "Add-range1", after the function that it is in.
func goFunction(name string) string {
	name, _, _ = strings.Cut(strings.ReplaceAll(name, "[...]", ""), "-")
	for {
		rest, last, found := cutLast(name, ".")
		word := strings.TrimRight(last, digits)
		if !found || word == last && last != "" || !isAny(word, "", "func", "gowrap", "deferwrap") {
			return name
		}
		name = rest
	}
}

// javaCall names lambdas and anonymous classes after what they are in.
func javaCall(class, method string) call {
	if containsAny(class, "$$", "$Proxy", "$HibernateProxy", "$ByteBuddy", "$MockitoMock", "_ClientProxy", "_Subclass", "GeneratedMethodAccessor") ||
		strings.HasPrefix(method, "access$") || strings.HasPrefix(method, "$r8$") {
		return call{generated: true}
	}
	method, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(method, "lambda$"), "$anonfun$"), "$")
	method, _, _ = strings.Cut(method, "-") // Kotlin's suffix for inline classes
	return call{place: withoutNumbered(afterLast(class, ".")), function: method}
}

// withoutNumbered cuts "Cart$1$2" to "Cart".
func withoutNumbered(name string) string {
	for i := 1; i+1 < len(name); i++ {
		if name[i] == '$' && (isDigit(name[i+1]) || name[i+1] == '$') {
			return name[:i]
		}
	}
	return name
}

// dotnetCall reads "Cart+<AddAsync>d__4" with "MoveNext", "Cart+<>c" with "<Add>b__0_1", and
// "async Task<int> Cart.Add(string sku)+(?) => { }" alike, as a method of Cart.
func dotnetCall(class, method, file string) call {
	if hasAnyPrefix(method, "lambda_method", "InvokeStub_") || strings.HasPrefix(class, "Castle.Proxies.") {
		return call{generated: true}
	}
	method = before(withoutTypeArguments(method), "({") // "Add { <lambda> }"
	method = afterLast(strings.TrimSpace(method), " ")
	if owner, name, ok := cutLast(method, "."); ok && owner != "" {
		class, method = cmp.Or(class, owner), name
	}
	for _, name := range [...]string{method, afterLast(class, ".+")} {
		if inner, _, ok := strings.Cut(strings.TrimLeft(name, "<"), ">"); ok && name[0] == '<' && inner != "" {
			method = inner
			break
		}
	}
	class = afterLast(strings.TrimRight(before(class, "<`["), ".+"), ".+")
	return call{place: cmp.Or(class, file), function: before(method, "<`[")}
}

// withoutTypeArguments reads "Task<int> Get<T>" as "Task Get". The brackets in "<Get>b__0" follow no name, and stay.
func withoutTypeArguments(signature string) string {
	kept, depth := make([]byte, 0, len(signature)), 0
	for i, c := range []byte(signature) {
		switch {
		case c == '<' && (depth > 0 || i > 0 && isAlphanumeric(signature[i-1])):
			depth++
		case c == '>' && depth > 0:
			depth--
		case depth == 0:
			kept = append(kept, c)
		}
	}
	return string(kept)
}

// scriptFunction returns the one part of a function's name on which browsers agree.
func scriptFunction(frame *event.StackFrame) string {
	name, _, _ := strings.Cut(frame.Function, " [as ")
	if hasAnySuffix(name, "<", ">", " code", "Anonymous function") {
		return ""
	}
	name = withoutNumbered(afterLast(name, "./* "))
	if len(name) <= 2 || len(name) == 3 && frame.Column > minifiedColumn || isNumber(name) ||
		isAny(name, "eval", "anonymous", "exports") || hasAnyPrefix(name, "_callee", "__webpack", "__WEBPACK") {
		return ""
	}
	return name
}

// rubyFunction reads "block (2 levels) in Cart#add" as "add". Compiled templates have numbers for names.
func rubyFunction(name string) string {
	if name = afterLast(name, " #."); strings.HasPrefix(name, "_") && strings.Contains(name, "__") && isDigit(name[len(name)-1]) {
		return strings.TrimRight(name, digits+"_")
	}
	return name
}

// nativeFunction drops the closures and the hash that Rust adds to a name.
func nativeFunction(name string) string {
	if rest, hash, ok := cutLast(name, "::h"); ok && len(hash) == 16 && isValue(hash) {
		name = rest
	}
	name, _, _ = strings.Cut(name, "::{")
	if isAny(name, "?", "<unknown>", "<redacted>", "<anonymous>") || strings.HasPrefix(name, "0x") {
		return ""
	}
	return name
}

// typeName returns a type without what a compiler added, or a package that some senders leave out.
func typeName(language language, name string) string {
	switch language {
	case python, java:
		return withoutNumbered(afterLast(name, "."))
	case php:
		name, _, _ = strings.Cut(name, "@anonymous")
	case dotnet:
		return before(name, "`")
	case javascript:
		if len(name) <= 2 { // a class that a minifier named
			return "Error"
		}
	}
	return name
}
