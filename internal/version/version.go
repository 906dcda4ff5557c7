// Package version tells which build of k8sguard is running.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in a release build.
var release string

// String returns a semantic version with no leading v.
func String() string {
	version := release
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	if version == "" || version == "(devel)" {
		return "0.0.0-dev"
	}
	return strings.TrimPrefix(version, "v")
}
