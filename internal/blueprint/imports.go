package blueprint

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	cfykube "github.com/cfy-kube/cfy-kube"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const (
	packageName    = "cloudify-kubernetes-plugin"
	embeddedPlugin = "(embedded) plugin.yaml"
	embeddedTypes  = "(embedded) types.yaml"
	maxFileSize    = 16 << 20
	maxImports     = 500
)

// follow adds the file that an import names, once.
func (l *loader) follow(item *dsltype.Item, dir string) {
	reference, ok := item.Value.(string)
	if !ok {
		l.refuseImport(item, "an import must be a string such as plugin:%s, with no space after the colon, not %s", packageName, ordered.Describe(item.Value))
		return
	}
	reference = strings.TrimSpace(reference)
	switch embedded := embeddedFor(reference); {
	case embedded != "":
		l.addEmbedded(embedded)
		l.matchOldTypes(reference)
	case strings.HasPrefix(reference, "plugin:"), strings.HasPrefix(reference, "blueprint:"):
		l.refuseImport(item, "the import %q needs a Cloudify manager; only %s is built in", reference, packageName)
	case strings.Contains(reference, "://"):
		// The URL is not shown, since it may hold a token.
		l.refuseImport(item, "an import by URL is supported only for Cloudify's types and %s; copy the file into the blueprint's folder", packageName)
	default:
		l.addLocal(item, reference, dir)
	}
}

func (l *loader) refuseImport(item *dsltype.Item, format string, args ...any) {
	l.problems.Add(item, format, args...)
	l.incomplete = true
}

// embeddedFor names the embedded file that an import means, if any.
func embeddedFor(reference string) string {
	if name, ok := strings.CutPrefix(reference, "plugin:"); ok {
		if name, _, _ = strings.Cut(name, "?"); strings.TrimSpace(name) == packageName {
			return embeddedPlugin
		}
		return ""
	}
	location, err := url.Parse(reference)
	if err != nil {
		return ""
	}
	folders, base := strings.Split(path.Dir(location.Path), "/"), path.Base(location.Path)
	switch {
	case location.Scheme == "":
		if path.Dir(reference) == "cloudify/types" && isVersionOf("types", base) {
			return embeddedTypes
		}
	case location.Scheme != "http" && location.Scheme != "https":
	case isVersionOf("types", base) && (strings.Contains(location.Path, "/spec/cloudify/") || strings.Contains(location.Path, "/cloudify/types/")):
		return embeddedTypes
	case isVersionOf("plugin", base) && (slices.Contains(folders, packageName) || slices.Contains(folders, "kubernetes-plugin")):
		return embeddedPlugin
	}
	return ""
}

// isVersionOf matches plugin.yaml, plugin_1_4.yaml and v2_plugin.yaml, for the stem "plugin".
func isVersionOf(stem, fileName string) bool {
	name, isYAML := strings.CutSuffix(strings.TrimPrefix(fileName, "v2_"), ".yaml")
	return isYAML && strings.TrimRight(name, "_0123456789") == stem
}

func (l *loader) addEmbedded(name string) {
	if l.imported[name] {
		return
	}
	l.imported[name] = true
	data := dsltype.BuiltinYAML()
	if name == embeddedPlugin {
		data = cfykube.PluginYAML(l.blueprint.DSLVersion)
		l.addEmbedded(embeddedTypes)
	}
	if file := l.parse(name, data); file != nil {
		l.add(file, ".")
	}
}

func (l *loader) addLocal(item *dsltype.Item, reference, dir string) {
	name := filepath.Join(dir, filepath.FromSlash(reference))
	switch {
	case path.IsAbs(reference) || !filepath.IsLocal(name):
		l.refuseImport(item, "the import %q leaves the blueprint's folder", reference)
		return
	case l.imported[name]:
		return
	case len(l.imported) > maxImports:
		l.refuseImport(item, "the blueprint has more than %d imports", maxImports)
		return
	}
	l.imported[name] = true
	data, err := readInside(l.blueprint.Dir, name)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && isVersionOf("plugin", reference):
		l.addEmbedded(embeddedPlugin)
	case absent && strings.Contains(reference, "--"):
		l.refuseImport(item, "an import into a namespace (NAME--FILE) is not supported")
	case absent:
		l.refuseImport(item, "the import %q does not exist", reference)
	case err != nil:
		l.refuseImport(item, "cannot read the import %q: %v", reference, err)
	default:
		l.addText(name, data)
	}
}

func (l *loader) addText(name string, data []byte) {
	file := l.parse(filepath.Join(l.shownDir, name), data)
	if file == nil {
		return
	}
	// A copy of the plugin's YAML describes another release of the plugin.
	if isVersionOf("plugin", filepath.Base(name)) && file.Get("plugins").Get("kubernetes").Map().Text("package_name") == packageName {
		l.addEmbedded(embeddedPlugin)
		return
	}
	if version := l.problems.Text(file, versionKey); version > versionPrefix+l.blueprint.DSLVersion {
		l.problems.Add(file.Get(versionKey), "an import may not have a newer DSL version than the blueprint's, %s", l.blueprint.DSLVersion)
	}
	l.add(file, filepath.Dir(name))
}

// parse returns a file's content, or nil after a report.
func (l *loader) parse(name string, data []byte) *dsltype.Item {
	l.texts[name] = data
	file, err := dsltype.Read(name, data)
	if err == nil {
		return file
	}
	problem := dsltype.Problem{Message: err.Error()}
	if placed, ok := errors.AsType[*yamltext.Error](err); ok {
		problem = dsltype.Problem{File: placed.File, Line: placed.Line, Message: placed.Message}
	}
	l.problems, l.incomplete = append(l.problems, problem), true
	return nil
}

// readInside follows no link out of dir.
func readInside(dir, name string) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return readFile(root.Stat, root.Open, name)
}

func readFile(stat func(string) (fs.FileInfo, error), open func(string) (*os.File, error), name string) ([]byte, error) {
	info, err := stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // Opening a pipe would hang.
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxFileSize:
		return nil, fault.Permanent(fault.LimitExceeded, "%s is larger than %d MiB", name, maxFileSize>>20)
	}
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(file)
}
