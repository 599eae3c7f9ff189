package kustomize

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/source"
)

const maxRemotes = 50

// isRemote holds for all that kustomize would fetch, but USER@HOST/PATH, which is taken for a folder.
var isRemote = regexp.MustCompile(`(?i)^(git::|https?:|[a-z][a-z0-9+.-]*://|github\.com[/:]|[a-z][a-z0-9-]*@[^/]*:)`).MatchString

func shownRemote(entry string) string {
	if strings.Contains(entry, "://") && !strings.HasPrefix(entry, "file://") {
		return download.Shown(strings.TrimPrefix(entry, "git::"))
	}
	location, _, _ := strings.Cut(entry, "?")
	return location[strings.LastIndex(location, "@")+1:]
}

// mount fetches a remote entry without the node's credentials, and returns its path from folder.
func (v *view) mount(folder, entry string, mayBeBase bool) (string, error) {
	if len(v.mounts) > maxRemotes {
		return "", fault.Permanent(fault.LimitExceeded, "the build names more than the limit of %d remote bases and files", maxRemotes)
	}
	text, forced := strings.CutPrefix(entry, "git::")
	if strings.HasPrefix(strings.ToLower(text), "github.com/") {
		text = "https://" + text
	}
	location, err := url.Parse(text)
	if err != nil || !download.IsURL(text) {
		return "", fault.Permanent(fault.InvalidDefinition,
			"%s is not fetched: a remote base or file must be a public http(s) URL; copy it next to the kustomization", shownRemote(entry))
	}
	point := fmt.Sprintf(".remote-%d", len(v.mounts))
	request, inside, isRepository := splitRepository(*location)
	if !mayBeBase || !forced && (!isRepository || source.IsManifest(location.Path)) {
		content, err := download.Get(v.ctx, text, download.Options{})
		if err != nil {
			return "", err
		}
		name := path.Join(point, path.Base(path.Clean("/"+location.Path)))
		v.mounts[path.Join(folder, point)], v.contents[path.Join(folder, name)] = nil, append([]byte{}, content...)
		return name, v.spend(content)
	}
	if !filepath.IsLocal(path.Clean(inside)) {
		return "", fault.Permanent(fault.InvalidDefinition, "the path of %s leaves its repository", shownRemote(entry))
	}
	var files resource.Files
	if files = v.repositories[request]; files == nil {
		if files, _, err = v.git.Fetch(v.ctx, request); err != nil {
			return "", fmt.Errorf("a remote base, which gets none of the node's credentials: %w", err)
		}
	}
	v.repositories[request], v.mounts[path.Join(folder, point)] = files, files
	return path.Join(point, inside), nil
}

// splitRepository finds the end of the repository's URL by kustomize's rules.
// Without a sign of git, the URL is more likely a file's.
func splitRepository(location url.URL) (request source.GitRequest, inside string, isRepository bool) {
	query, whole := location.Query(), location.Path
	request.Ref = cmp.Or(query.Get("ref"), query.Get("version"))
	afterSegments := func(start, count int) int {
		segments := strings.SplitN(whole[start:], "/", count+1)
		return start + len(strings.Join(segments[:min(count, len(segments))], "/"))
	}
	end, isRepository := 0, true
	if at := strings.Index(whole, "_git/"); at >= 0 {
		end = afterSegments(at, 2)
	} else if at := strings.Index(whole, "//"); at >= 0 {
		end = at
	} else if at := strings.Index(whole+"/", ".git/"); at >= 0 {
		end = at + len(".git")
	} else {
		end, isRepository = afterSegments(0, 3), query.Has("ref") || strings.EqualFold(location.Host, "github.com")
	}
	request.URL = (&url.URL{Scheme: location.Scheme, User: location.User, Host: location.Host, Path: whole[:end]}).String()
	return request, strings.TrimLeft(whole[end:], "/"), isRepository
}
