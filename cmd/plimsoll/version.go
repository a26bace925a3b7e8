package main

import "runtime/debug"

// release is set by a release build: -ldflags "-X main.release=v1.2.3".
var release string

func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

type versionCommand struct{}

func (versionCommand) Run(c *console) error { return c.print("plimsoll " + version()) }
