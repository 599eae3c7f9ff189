// Package source finds the manifests that a resource_path names: a file, a
// folder or a kustomization, in the blueprint, at a URL or in a git repository.
package source

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
)

// Place is where a source lies.
type Place int

// The places of a source.
const (
	InBlueprint Place = iota
	AtURL
	InGit
)

const gitPrefix = "git::"

// Address is a resource_path, taken apart.
type Address struct {
	Place Place
	// Path starts at the top of the blueprint or repository. A URL has none.
	Path string
	Ref  string
	// location is the whole URL, or the repository's without its login.
	location string
	login    *url.Userinfo
}

// isRemote reports whether a resource_path is meant for a URL or a repository, well-formed or not.
func isRemote(text string) bool {
	return strings.HasPrefix(text, gitPrefix) || strings.Contains(text, "://") || strings.HasPrefix(text, "git@") && strings.Contains(text, ":")
}

// Parse reads a resource_path. Its errors never quote it, since it may hold a password.
func Parse(text string) (Address, error) {
	if !isRemote(text) {
		return Address{Path: text}, nil
	}
	text = strings.TrimSpace(text)
	if rest, isGit := strings.CutPrefix(text, gitPrefix); isGit {
		return parseGit(rest)
	}
	if !download.IsURL(text) {
		return Address{}, invalid("a URL must start with http:// or https://, and a repository with git::")
	}
	parsed, err := parseURL(text)
	if err != nil {
		return Address{}, err
	}
	if strings.Contains(parsed.Path, ".git//") {
		return Address{}, invalid("the URL names a path in a repository; put git:: before it")
	}
	return Address{Place: AtURL, location: text, login: parsed.User}, nil
}

func parseURL(text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	// A password with a slash, '?' or '#' in it passes for a port and what follows one.
	if err != nil || parsed.Host == "" && parsed.Scheme != "file" || parsed.User == nil && strings.HasSuffix(parsed.Host, ":") {
		return nil, invalid("the URL is malformed; write SCHEME://HOST/PATH, and percent-encode special characters")
	}
	return parsed, nil
}

func parseGit(text string) (Address, error) {
	text, rawQuery, _ := strings.Cut(text, "?")
	query, err := url.ParseQuery(strings.ReplaceAll(rawQuery, "+", "%2B")) // Tags such as v1.2.0+build have one.
	refs := query["ref"]
	if delete(query, "ref"); err != nil || len(query) > 0 || len(refs) > 1 || slices.Contains(refs, "") {
		return Address{}, invalid("a git address takes only ?ref=REF, once: a branch, a tag or a commit")
	}
	address := Address{Place: InGit, Ref: strings.Join(refs, "")}
	if strings.Contains(address.Ref, "//") {
		return Address{}, invalid("the path comes before the ref; write git::URL//PATH?ref=REF")
	}
	start := 0
	if at := strings.Index(text, "://"); at >= 0 {
		start = at + len("://")
	}
	repository, inside, _ := strings.Cut(text[start:], "//")
	address.location, address.Path = text[:start]+repository, path.Clean("./"+inside)
	if manifest.CheckPath(address.Path) != nil {
		return Address{}, invalid("the path after // leaves the repository")
	}
	if start == 0 {
		if host, _, found := strings.Cut(repository, ":"); !found || !strings.Contains(host, "@") {
			return Address{}, errNoRepository()
		}
		return address, nil
	}
	return address, address.separateLogin()
}

func errNoRepository() error {
	return invalid("git:: must be followed by https://HOST/REPOSITORY, ssh://USER@HOST/REPOSITORY, USER@HOST:REPOSITORY or file:///FOLDER")
}

func (a *Address) separateLogin() error {
	parsed, err := parseURL(a.location)
	if err != nil {
		return err
	}
	_, hasPassword := parsed.User.Password()
	switch {
	case !slices.Contains([]string{"http", "https", "ssh", "file"}, parsed.Scheme) || parsed.Scheme == "file" && parsed.Path == "":
		return errNoRepository()
	case strings.Contains(a.location, "#"):
		return invalid("a git address has no '#'; name a branch with ?ref=REF, and percent-encode special characters")
	case parsed.Scheme == "ssh" && hasPassword:
		return invalid("an ssh URL takes no password; set ssh_key")
	case parsed.Scheme != "ssh":
		a.login, parsed.User = parsed.User, nil
	}
	a.location = parsed.String()
	return nil
}

func invalid(format string, args ...any) error {
	return fault.Permanent(fault.InvalidProperty, format, args...)
}

// String has no login, query or ref, so it may be shown, and stays the same when those change.
func (a Address) String() string { return a.nameOf(a.Path) }

// nameOf names a file or folder of the address's blueprint or repository.
func (a Address) nameOf(inside string) string {
	switch {
	case a.Place == InBlueprint:
		return inside
	case a.Place == AtURL:
		return download.Shown(a.location)
	case inside == ".":
		return gitPrefix + a.location
	}
	return gitPrefix + a.location + "//" + inside
}

// Yields reports whether a Text of this name can come from the address, and from no other.
func (a Address) Yields(name string) bool {
	if a.Place == AtURL {
		// URLs that differ in their queries alone have one name.
		return name == a.String() && !strings.Contains(a.location, "?")
	}
	return name == a.String() || name == a.nameOf(path.Clean(a.Path)) || name == a.nameOf(path.Join(a.Path, path.Base(name)))
}
