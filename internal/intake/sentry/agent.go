package sentry

import "bytes"

type product struct{ name, version []byte }

// browserOf knows the common browsers. Each claims to be those after it too.
func browserOf(agent []byte) product {
	for _, b := range [...]struct{ mark, name string }{
		{"Edg/", "Edge"}, {"EdgA/", "Edge"}, {"EdgiOS/", "Edge"}, {"Edge/", "Edge"}, {"OPR/", "Opera"},
		{"SamsungBrowser/", "Samsung Internet"}, {"Electron/", "Electron"}, {"Firefox/", "Firefox"}, {"FxiOS/", "Firefox"},
		{"HeadlessChrome/", "HeadlessChrome"}, {"CriOS/", "Chrome"}, {"Chrome/", "Chrome"},
	} {
		if _, rest, found := bytes.Cut(agent, []byte(b.mark)); found {
			return product{[]byte(b.name), majorVersion(rest)}
		}
	}
	if _, rest, found := bytes.Cut(agent, []byte("Version/")); found && bytes.Contains(rest, []byte("Safari/")) {
		return product{[]byte("Safari"), majorVersion(rest)}
	}
	return product{}
}

// systemOf gives no version, since browsers have frozen the ones that they tell.
func systemOf(agent []byte) product {
	for _, s := range [...]struct{ mark, name string }{
		{"Windows", "Windows"}, {"Android", "Android"}, {"like Mac OS X", "iOS"}, {"Mac OS X", "macOS"}, {"CrOS", "Chrome OS"}, {"Linux", "Linux"},
	} {
		if bytes.Contains(agent, []byte(s.mark)) {
			return product{name: []byte(s.name)}
		}
	}
	return product{}
}

func majorVersion(version []byte) []byte {
	return version[:len(version)-len(bytes.TrimLeft(version, "0123456789"))]
}
