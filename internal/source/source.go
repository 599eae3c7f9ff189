package source

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Source is an address with what it takes to read it.
type Source struct {
	Address
	checksum  checksum
	headers   http.Header
	authority string
	git       GitRequest
}

// Settings returns the keys that New reads beside resource_path. All hold strings, but headers.
func Settings() []string {
	return []string{"checksum", "headers", "ca_cert", "username", "token", "ssh_key", "ssh_key_passphrase", "known_hosts"}
}

// New checks a resource_path, and the settings of its entry. An error starts with the key at fault.
func New(resourcePath string, entry *ordered.Map) (Source, error) {
	address, err := Parse(resourcePath)
	if err != nil {
		return Source{}, fmt.Errorf("resource_path: %w", err)
	}
	// Ignoring one would let a user believe that it protects something.
	kind, taken := address.takes()
	for _, key := range Settings() {
		value := entry.Get(key)
		if inner, isMap := value.(*ordered.Map); value != nil && value != "" && (!isMap || inner.Len() > 0) && !slices.Contains(taken, key) {
			return Source{}, invalid("%s does not apply to %s, which takes %s", key, kind, cmp.Or(strings.Join(taken, ", "), "no such setting"))
		}
	}
	source := Source{Address: address, authority: entry.Text("ca_cert"), git: address.request(entry)}
	if source.checksum, err = parseChecksum(entry.Text("checksum")); err != nil {
		return Source{}, err
	}
	source.headers, err = readHeaders(entry.Child("headers"))
	return source, err
}

func (a Address) takes() (kind string, settings []string) {
	switch {
	case a.Place == InBlueprint:
		return "a path in the blueprint", nil
	case a.Place == AtURL:
		return "a URL", []string{"checksum", "headers", "ca_cert"}
	case download.IsURL(a.location):
		return "git over http(s)", []string{"username", "token", "ca_cert"}
	case strings.HasPrefix(a.location, "file://"):
		return "a repository on disk", nil
	}
	return "git over ssh", []string{"ssh_key", "ssh_key_passphrase", "known_hosts"}
}

func (a Address) request(entry *ordered.Map) GitRequest {
	request := GitRequest{
		URL: a.location, Ref: a.Ref, Username: entry.Text("username"), Token: strings.TrimSpace(entry.Text("token")),
		SSHKey: entry.Text("ssh_key"), Passphrase: entry.Text("ssh_key_passphrase"), KnownHosts: entry.Text("known_hosts"), CACert: entry.Text("ca_cert"),
	}
	if password, given := a.login.Password(); given || request.Token != "" {
		request.Username, request.Token = cmp.Or(request.Username, a.login.Username()), cmp.Or(request.Token, password)
	} else {
		request.Token = a.login.Username() // As in https://TOKEN@HOST.
	}
	return request
}

func readHeaders(given *ordered.Map) (http.Header, error) {
	headers := http.Header{}
	for name, value := range given.All() {
		text, isText := value.(string)
		if !isText {
			return nil, invalid("headers must map each name to a string, not %s; put it in quotes", ordered.Describe(value))
		}
		// A secret that was read from a file ends in a line break.
		if text = strings.TrimSpace(text); text != "" {
			headers.Add(name, text)
		}
	}
	return headers, nil
}

// A shorter value in a query is a word such as "main" or "true", which messages need.
const minQuerySecret = 12

// Credentials returns all that must be masked of `file`, `files` or a resource_path, however faulty.
func Credentials(value any) []string {
	var found []string
	switch typed := value.(type) {
	case []any:
		for _, entry := range typed {
			found = append(found, Credentials(entry)...)
		}
	case *ordered.Map:
		found = append(Credentials(typed.Text("resource_path")), typed.Text("token"), typed.Text("ssh_key"), typed.Text("ssh_key_passphrase"))
		for _, header := range typed.Child("headers").All() {
			text, _ := header.(string)
			_, afterScheme, _ := strings.Cut(text, " ")
			found = append(found, text, afterScheme)
		}
	case string:
		found = credentialsInAddress(typed)
	}
	return found
}

func credentialsInAddress(text string) []string {
	address, err := Parse(text)
	if err != nil {
		return []string{text}
	}
	var found []string
	if password, given := address.login.Password(); given && password != "" {
		_, rest, _ := strings.Cut(text, "://")
		written, _, _ := strings.Cut(rest, "@")
		found = append(found, password, written, address.login.Username()+":"+password)
	} else {
		found = append(found, address.login.Username())
	}
	if parsed, err := url.Parse(address.location); err == nil && address.Place == AtURL {
		found = append(found, parsed.RawQuery)
		for _, values := range parsed.Query() {
			found = append(found, slices.DeleteFunc(values, func(value string) bool { return len(value) < minQuerySecret })...)
		}
	}
	return found
}
