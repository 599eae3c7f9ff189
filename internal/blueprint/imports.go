package blueprint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const (
	maxFileSize    = 16 << 20
	maxImports     = 500
	maxImportsSize = 64 << 20
	maxImportsTime = 2 * time.Minute
)

// origin is where a file lies: at a URL, or else at a path from the blueprint's folder.
type origin struct {
	url  *url.URL
	path string
}

// pendingImport is an entry of a file's imports.
type pendingImport struct {
	item *dsltype.Item
	from origin
}

// followImports goes breadth first, as Cloudify does, which decides which of two declarations wins.
func (l *loader) followImports(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, maxImportsTime)
	defer cancel()
	for index := 0; index < len(l.pending); index++ {
		next := l.pending[index]
		if ctx.Err() == nil {
			l.follow(ctx, next.item, next.from)
		}
		switch {
		case ctx.Err() != nil:
			l.failImport(next.item, "the imports took longer than the limit of %s", maxImportsTime)
		case l.importedFiles > maxImports:
			l.failImport(next.item, "the blueprint has more than the limit of %d imports", maxImports)
		case l.importedSize > maxImportsSize:
			l.failImport(next.item, "the imports are larger than the limit of %d MiB", maxImportsSize>>20)
		default:
			continue
		}
		return
	}
}

// follow adds the file that an import names, once.
func (l *loader) follow(ctx context.Context, item *dsltype.Item, from origin) {
	reference, ok := item.Value.(string)
	if keys := item.Map().Keys(); len(keys) == 1 && item.Get(keys[0]).Map() != nil {
		// DSL 1_5 can give properties to a plugin as it is imported.
		if reference, ok = keys[0], true; embeddedFor(reference) != "" && item.Get(reference).Map().Len() > 0 {
			l.problems.Add(item, "this import takes no properties; give them to the nodes")
		}
	}
	if reference = strings.TrimSpace(reference); !ok || reference == "" {
		l.failImport(item, "an import must name a file, a URL or a plugin, as plugin:%s does with no space after the colon; this is %s", packageName, ordered.Describe(item.Value))
		return
	}
	switch embedded := embeddedFor(reference); {
	case namespaceOf(reference) != "" && (from.url != nil || l.findLocal(reference, from) == ""):
		l.namespaces = append(l.namespaces, namespaceOf(reference))
		l.refuseImport(item, "the import %q goes into a namespace, which needs a Cloudify manager", shownImport(reference))
	case embedded != "":
		l.addEmbedded(embedded)
		l.matchOldTypes(reference)
	case strings.HasPrefix(reference, "plugin:") && suggestPlugin(reference) != "":
		l.failImport(item, "the import %q names an unknown plugin%s", shownImport(reference), suggestPlugin(reference))
	case strings.HasPrefix(reference, "plugin:"), strings.HasPrefix(reference, "blueprint:"), isOtherPlugin(reference):
		l.refuseImport(item, "the import %q needs a Cloudify manager; only %s and %s are built in", shownImport(reference), packageName, helmPackage)
	case download.IsURL(reference), from.url != nil:
		l.addRemote(ctx, item, reference, from)
	case strings.Contains(reference, "://"), strings.HasPrefix(reference, "file:"), path.IsAbs(reference), filepath.IsAbs(reference):
		l.failImport(item, "the import %q must be a relative path, or an http or https URL", shownImport(reference))
	default:
		l.addLocal(item, reference, from)
	}
}

func namespaceOf(reference string) string {
	namespace, _, found := strings.Cut(reference, "--")
	if !found || strings.ContainsAny(namespace, ":/") {
		return ""
	}
	return namespace
}

// failImport stops the checks after the imports.
func (l *loader) failImport(item *dsltype.Item, format string, args ...any) {
	l.problems.Add(item, format, args...)
	l.incomplete = true
}

// refuseImport lets the checks go on, without what the import would have declared.
func (l *loader) refuseImport(item *dsltype.Item, format string, args ...any) {
	l.problems.Refuse(item, format, args...)
	l.partial = true
}

// findLocal looks beside the importing file, and then beside the blueprint,
// where Cloudify looks when it is run from there.
func (l *loader) findLocal(reference string, from origin) string {
	for _, dir := range []string{filepath.Dir(from.path), "."} {
		name := filepath.Join(dir, filepath.FromSlash(reference))
		if _, err := os.Lstat(filepath.Join(l.blueprint.Dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return name
		}
	}
	return ""
}

func (l *loader) addLocal(item *dsltype.Item, reference string, from origin) {
	name := l.findLocal(reference, from)
	switch {
	case name == "" && isVersionOf("plugin", reference):
		l.addEmbedded(embeddedPlugin)
		return
	case name == "":
		dir := filepath.Join(l.blueprint.Dir, filepath.Dir(from.path))
		l.failImport(item, "the import %q does not exist%s", shownImport(reference), suggestFile(dir, reference))
		return
	case !l.firstImport(realPath(filepath.Join(l.blueprint.Dir, name))):
		return
	case !filepath.IsLocal(name):
		l.warnings.Add(item, "the import %q is outside the blueprint's folder, so an upload to a Cloudify manager would lack it", reference)
	}
	data, err := readFile(filepath.Join(l.blueprint.Dir, name))
	if err != nil {
		l.failImport(item, "cannot read the import %q: %v", reference, err)
		return
	}
	l.addText(filepath.Join(l.shownDir, name), data, origin{path: name})
}

func (l *loader) addRemote(ctx context.Context, item *dsltype.Item, reference string, from origin) {
	location, err := url.Parse(reference)
	if err == nil && from.url != nil {
		location = from.url.ResolveReference(location)
	}
	switch {
	case err != nil || !download.IsURL(location.String()):
		// The parser's error would quote the URL.
		l.failImport(item, "an import's URL is malformed; write http(s)://HOST/PATH, and percent-encode special characters")
		return
	case from.url != nil && from.url.Scheme == "https" && location.Scheme != "https":
		l.failImport(item, "a file that came by https may not import %s, which has no TLS", download.Shown(location.String()))
		return
	}
	if location.Fragment = ""; !l.firstImport(location.String()) {
		return
	}
	data, err := download.Get(ctx, location.String(), download.Options{MaxBytes: maxFileSize})
	switch {
	case fault.Is(err, fault.FileNotFound) && isVersionOf("plugin", reference):
		l.addEmbedded(embeddedPlugin)
	case err != nil:
		l.failImport(item, "cannot read an import: %v", err)
	default:
		l.addText(download.Shown(location.String()), data, origin{url: location})
	}
}

func (l *loader) firstImport(key string) bool {
	first := !l.imported[key]
	l.imported[key] = true
	return first
}

func (l *loader) addText(name string, data []byte, at origin) {
	l.importedFiles++
	l.importedSize += len(data)
	file := l.parse(name, data)
	if file == nil {
		return
	}
	if embedded := embeddedForCopy(filepath.Base(name), file); embedded != "" {
		l.addEmbedded(embedded)
		return
	}
	if version := l.problems.Text(file, versionKey); version > versionPrefix+l.blueprint.DSLVersion {
		l.problems.Add(file.Get(versionKey), "an import may not have a newer DSL version than the blueprint's, %s", l.blueprint.DSLVersion)
	}
	l.add(file, at)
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

// excuseNamespaces makes a refusal of each fault that names something of a namespace that was not read.
func (l *loader) excuseNamespaces() {
	for index, problem := range l.problems {
		if slices.ContainsFunc(l.namespaces, func(namespace string) bool { return strings.Contains(problem.Message, namespace+"--") }) {
			l.problems[index].Unsupported = true
		}
	}
}

// suggestFile offers a neighbour of a file that is not under dir.
func suggestFile(dir, reference string) string {
	folder, _ := path.Split(reference)
	entries, _ := os.ReadDir(filepath.Join(dir, filepath.FromSlash(folder)))
	names := make([]string, len(entries))
	for index, entry := range entries {
		names[index] = folder + entry.Name()
	}
	// A file that has lost a prefix is too far off for Suggest.
	hint := dsltype.Suggest(reference, names)
	if index := slices.IndexFunc(names, func(name string) bool { return strings.HasSuffix(reference, "-"+name) }); hint == "" && index >= 0 {
		return fmt.Sprintf("; did you mean %q?", names[index])
	}
	return hint
}

// realPath gives all names of one file the same spelling.
func realPath(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

func readFile(name string) ([]byte, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular(): // Opening a pipe would hang.
		return nil, fmt.Errorf("%s is not a regular file", name)
	case info.Size() > maxFileSize:
		return nil, fault.Permanent(fault.LimitExceeded, "%s is larger than %d MiB", name, maxFileSize>>20)
	}
	return os.ReadFile(name)
}
