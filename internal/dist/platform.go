package main

import (
	"fmt"
	"slices"
	"strings"
)

// platform is a system that a release is built for.
type platform struct {
	os, arch string
	// wheelTag is Python's name for it. Every pip accepts the plain linux_*
	// tags, whatever the C library, and the manager compares only those with
	// its own architecture: it takes any manylinux wagon for a match.
	// It is empty where no manager runs.
	wheelTag string
}

var platforms = []platform{
	{os: "linux", arch: "amd64", wheelTag: "linux_x86_64"},
	{os: "linux", arch: "arm64", wheelTag: "linux_aarch64"},
	{os: "darwin", arch: "amd64"},
	{os: "darwin", arch: "arm64"},
	{os: "windows", arch: "amd64"},
}

func (p platform) String() string { return p.os + "/" + p.arch }

// selectPlatforms reads a list of GOOS/GOARCH pairs. An empty one selects all.
func selectPlatforms(list string) ([]platform, error) {
	names := strings.Fields(strings.ReplaceAll(list, ",", " "))
	if len(names) == 0 {
		return platforms, nil
	}
	var selected []platform
	for _, name := range names {
		i := slices.IndexFunc(platforms, func(p platform) bool { return p.String() == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown platform %q: choose among %v", name, platforms)
		}
		selected = append(selected, platforms[i])
	}
	return selected, nil
}
