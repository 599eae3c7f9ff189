package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"
)

// file is an archive, or a member of one.
type file struct {
	name       string
	data       []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

// under returns the files as members of a folder.
func under(dir string, files ...file) []file {
	moved := make([]file, len(files))
	for i, f := range files {
		f.name = path.Join(dir, f.name)
		moved[i] = f
	}
	return moved
}

// modified is every member's time: a day into zip's era, so that it is valid in every time zone.
var modified = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

// tarOf is zipOf for a .tar.gz.
func tarOf(name string, members []file) (file, error) {
	var buffer bytes.Buffer
	compressed := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(compressed)
	for _, member := range members {
		err := archive.WriteHeader(&tar.Header{
			Typeflag: tar.TypeReg, Name: member.name, Size: int64(len(member.data)), Mode: int64(member.mode()), ModTime: modified,
		})
		if err == nil {
			_, err = archive.Write(member.data)
		}
		if err != nil {
			return file{}, fmt.Errorf("add %s to %s: %w", member.name, name, err)
		}
	}
	if err := errors.Join(archive.Close(), compressed.Close()); err != nil {
		return file{}, fmt.Errorf("finish %s: %w", name, err)
	}
	return file{name: name, data: buffer.Bytes()}, nil
}

// zipOf packs the members in their order. The same members give the same bytes.
func zipOf(name string, members []file) (file, error) {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, member := range members {
		header := &zip.FileHeader{Name: member.name, Method: zip.Deflate, Modified: modified}
		// A wheel and a wagon are compressed already, and hold most of the bytes.
		if kind := path.Ext(member.name); kind == ".whl" || kind == ".wgn" {
			header.Method = zip.Store
		}
		// This also marks a regular file, without which pip drops the run bit.
		header.SetMode(member.mode())
		w, err := archive.CreateHeader(header)
		if err == nil {
			_, err = w.Write(member.data)
		}
		if err != nil {
			return file{}, fmt.Errorf("add %s to %s: %w", member.name, name, err)
		}
	}
	if err := archive.Close(); err != nil {
		return file{}, fmt.Errorf("finish %s: %w", name, err)
	}
	return file{name: name, data: buffer.Bytes()}, nil
}
