package charts

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// budget counts what has been unpacked. Helm's own limit starts anew in every nested archive.
type budget struct {
	bytes int64
	files int
}

func (b *budget) spend(size int64) error {
	switch b.files++; {
	case size > maxUnpackedBytes-b.bytes:
		return fault.Permanent(fault.LimitExceeded, "unpacked, it is larger than the limit of %d MiB", maxUnpackedBytes>>20)
	case b.files > maxFiles:
		return fault.Permanent(fault.LimitExceeded, "it holds more than the limit of %d files", maxFiles)
	}
	b.bytes += size
	return nil
}

func (l *loading) fromArchive(packed []byte) (*chart.Chart, error) {
	files, err := l.unpack(packed)
	if err != nil {
		return nil, err
	}
	return l.assemble(files)
}

// unpack is stricter than Helm's reader, which takes a link for an empty file, and "../x" for "x".
func (l *loading) unpack(packed []byte) ([]*archive.BufferedFile, error) {
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, invalid("it is no gzipped tar archive, as `helm package` makes")
	}
	// Headers take room too, and the budget does not see them.
	stream := io.LimitReader(unzipped, 2*maxUnpackedBytes)
	entries := tar.NewReader(stream)
	var files []*archive.BufferedFile
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			// The checksum comes last.
			if _, err = io.Copy(io.Discard, stream); err == nil {
				return files, nil
			}
		}
		if err != nil {
			return nil, invalid("the archive is damaged: %w", err)
		}
		if err := l.budget.spend(header.Size); err != nil {
			return nil, err
		}
		name, err := nameInChart(header)
		if err != nil {
			return nil, err
		}
		if name == "" {
			continue
		}
		content := make([]byte, header.Size)
		if _, err := io.ReadFull(entries, content); err != nil {
			return nil, invalid("the archive is damaged: %w", err)
		}
		files = append(files, &archive.BufferedFile{Name: name, ModTime: header.ModTime, Data: content})
	}
}

// nameInChart returns a file's path below the archive's top folder, or "" for an entry to pass over.
func nameInChart(header *tar.Header) (string, error) {
	if header.Typeflag == tar.TypeXGlobalHeader {
		return "", nil
	}
	slashed := strings.ReplaceAll(header.Name, `\`, "/")
	top, name, _ := strings.Cut(slashed, "/")
	switch {
	case top == "" || strings.HasSuffix(top, ":") || path.IsAbs(name) || slices.Contains(strings.Split(slashed, "/"), ".."):
		return "", invalid("the archive's path %.200q leaves its folder", header.Name)
	case header.Typeflag == tar.TypeDir:
		return "", nil
	case header.Typeflag != tar.TypeReg:
		return "", invalid("the archive's %.200q is a link or a special file; pack the chart with `helm package`", header.Name)
	case name == "":
		return "", invalid("the archive's %.200q is outside the chart's folder; pack the chart with `helm package`", header.Name)
	}
	return path.Clean(name), nil
}

// checkNested puts the archives under charts/ to the same tests, before Helm opens them.
func (l *loading) checkNested(files []*archive.BufferedFile, depth int) error {
	for _, file := range files {
		folder, name := path.Split(file.Name)
		if !strings.HasPrefix(folder, "charts/") || path.Base(folder) != "charts" || path.Ext(name) != ".tgz" || strings.IndexAny(name, "_.") == 0 {
			continue
		}
		if depth == maxNesting {
			return tooDeep()
		}
		inner, err := l.unpack(file.Data)
		if err == nil {
			err = l.checkNested(inner, depth+1)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}

func tooDeep() error {
	return fault.Permanent(fault.LimitExceeded, "subcharts nest deeper than the limit of %d; look for a chart that depends on itself", maxNesting)
}

func (l *loading) assemble(files []*archive.BufferedFile) (*chart.Chart, error) {
	if err := l.checkNested(files, 0); err != nil {
		return nil, err
	}
	for _, file := range files {
		file.Data = bytes.TrimPrefix(file.Data, []byte("\xef\xbb\xbf"))
		isUTF16 := bytes.HasPrefix(file.Data, []byte("\xff\xfe")) || bytes.HasPrefix(file.Data, []byte("\xfe\xff"))
		if isUTF16 && isReadByHelm(file.Name) {
			var err error
			if file.Data, err = yamltext.Text(file.Data); err != nil {
				return nil, invalid("%s: %w", file.Name, err)
			}
		}
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, invalid("%w", err)
	}
	if version := loaded.Metadata.APIVersion; version != chart.APIVersionV1 && version != chart.APIVersionV2 {
		return nil, invalid("Chart.yaml has the apiVersion %.20q; only v1 and v2 are supported", version)
	}
	return loaded, nil
}

// isReadByHelm is false for a chart's other files, which may be binary and stay as they are.
func isReadByHelm(name string) bool {
	return strings.Contains("/"+name, "/templates/") ||
		slices.Contains([]string{"Chart.yaml", "Chart.lock", "values.yaml", "values.schema.json", "requirements.yaml"}, path.Base(name))
}
