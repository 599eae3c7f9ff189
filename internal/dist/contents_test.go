package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
)

// untar also requires that no header tells of the builder or the time.
func untar(t *testing.T, data []byte) map[string]member {
	t.Helper()
	compressed, err := gzip.NewReader(bytes.NewReader(data))
	require.NoError(t, err)
	require.Zero(t, compressed.ModTime)
	archive, members := tar.NewReader(compressed), map[string]member{}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return members
		}
		require.NoError(t, err)
		require.Equal(t, []any{1980, 0, ""}, []any{header.ModTime.Year(), header.Uid, header.Uname})
		content, err := io.ReadAll(archive)
		require.NoError(t, err)
		members[header.Name] = member{content, fs.FileMode(header.Mode)}
	}
}

func TestEachPlatformGetsAnArchiveAndLinuxTheBundles(t *testing.T) {
	t.Parallel()
	var names []string
	for _, target := range platforms {
		packed, err := pack(os.DirFS("../.."), "v1.2.3", target, smallExecutables)
		require.NoError(t, err)
		for _, f := range packed {
			names = append(names, f.name)
		}
		read := untar
		if target.os == "windows" {
			read = unzip
		}
		members, folder := read(t, packed[0].data), "cfy-kube-v1.2.3-"+target.os+"-"+target.arch+"/"
		require.Equal(t, member{[]byte("first"), 0o755}, members[folder+"cfy-kube"])
		require.Equal(t, member{[]byte("second"), 0o755}, members[folder+"another"])
		for _, name := range []string{"LICENSE", "README.md", "examples/hello-world/blueprint.yaml", "examples/hello-world/hello.yaml"} {
			data, err := os.ReadFile("../../" + name)
			require.NoError(t, err)
			require.Equal(t, member{data, 0o644}, members[folder+name], name)
		}
	}
	require.Equal(t, []string{
		"cfy-kube-v1.2.3-linux-amd64.tar.gz", "cloudify-kubernetes-plugin-3.0.0-linux-amd64.zip", "cloudify-helm-plugin-1.0.0-linux-amd64.zip",
		"cfy-kube-v1.2.3-linux-arm64.tar.gz", "cloudify-kubernetes-plugin-3.0.0-linux-arm64.zip", "cloudify-helm-plugin-1.0.0-linux-arm64.zip",
		"cfy-kube-v1.2.3-darwin-amd64.tar.gz", "cfy-kube-v1.2.3-darwin-arm64.tar.gz", "cfy-kube-v1.2.3-windows-amd64.zip",
	}, names)
}

func TestArchiveIgnoresStrayFilesAndMissesNone(t *testing.T) {
	t.Parallel()
	repository := fstest.MapFS{}
	for _, pattern := range shipped {
		repository[strings.ReplaceAll(pattern, "*", "a")] = &fstest.MapFile{Data: []byte(pattern)}
	}
	clean, err := userArchive(repository, "v1", platforms[0], smallExecutables)
	require.NoError(t, err)

	for _, stray := range []string{".env", "inputs.yaml", ".cfy-kube/hello/deployment.json"} {
		repository["examples/hello-world/"+stray] = &fstest.MapFile{Data: []byte("a secret")}
	}
	repository["LICENSE"].Mode = 0o700
	used, err := userArchive(repository, "v1", platforms[0], smallExecutables)
	require.NoError(t, err)
	require.Equal(t, clean, used)

	delete(repository, "LICENSE")
	_, err = userArchive(repository, "v1", platforms[0], smallExecutables)
	require.ErrorContains(t, err, "found no LICENSE")
}

func TestAVersionMustSuitAFileName(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"", "release/1", "1 beta"} {
		require.ErrorContains(t, release{version: version}.build(t.Context(), ""), "goes into file names")
	}
}
