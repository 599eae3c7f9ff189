package charts

import (
	"bytes"
	"context"
	"io/fs"
	"path"
	"slices"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

func (l *loading) fromFolder(ctx context.Context, folder string) (*chart.Chart, error) {
	names, err := l.files.List(ctx, folder)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, "Chart.yaml") {
		return nil, fault.Permanent(fault.FileNotFound, "the folder %s holds no Chart.yaml", folder)
	}
	rules := ignore.Empty()
	if slices.Contains(names, ignore.HelmIgnore) {
		if rules, err = l.readIgnoreRules(ctx, path.Join(folder, ignore.HelmIgnore)); err != nil {
			return nil, err
		}
	}
	rules.AddDefaults()
	var files []*archive.BufferedFile
	for _, name := range names {
		if isIgnored(rules, name) {
			continue
		}
		content, err := l.files.Read(ctx, path.Join(folder, name))
		if err == nil {
			err = l.budget.spend(int64(len(content)))
		}
		if err != nil {
			return nil, err
		}
		files = append(files, &archive.BufferedFile{Name: name, Data: content})
	}
	return l.assemble(files)
}

func (l *loading) readIgnoreRules(ctx context.Context, name string) (*ignore.Rules, error) {
	content, err := l.files.Read(ctx, name)
	if err != nil {
		return nil, err
	}
	if content, err = yamltext.Text(content); err != nil {
		return nil, invalid("%s: %w", name, err)
	}
	rules, err := ignore.Parse(bytes.NewReader(content))
	if err != nil {
		return nil, invalid("%s: %w", name, err)
	}
	return rules, nil
}

// isIgnored asks about a file and every folder above it, as Helm's walk does.
func isIgnored(rules *ignore.Rules, name string) bool {
	for at := name; at != "."; at = path.Dir(at) {
		if rules.Ignore(at, entryKind{isDir: at != name}) {
			return true
		}
	}
	return false
}

// entryKind answers the one question that the rules ask of a file.
type entryKind struct {
	fs.FileInfo
	isDir bool
}

func (e entryKind) IsDir() bool { return e.isDir }
