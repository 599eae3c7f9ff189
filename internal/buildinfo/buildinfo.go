// Package buildinfo says which release an executable is.
package buildinfo

import "runtime/debug"

// Version returns the version that the linker set. Without one, as after
// `go install`, it is the tag or commit that Go recorded, or else "dev".
func Version(linked string) string {
	if linked != "" {
		return linked
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
