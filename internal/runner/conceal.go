package runner

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/redact"
	"github.com/cfy-kube/cfy-kube/internal/source"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// concealer knows all that a journal or a report must not show. That is more than
// the given secrets: these are passed around, and the state that they come from is not.
type concealer struct{ redact.Redactor }

// publicSettings are the keys of a connection that hold no credential. Any other is taken to.
var publicSettings = []string{
	"host", "server", "context", "contexts", "current-context", "context_cluster", "context_user", "name", "namespace",
	"kind", "apiVersion", "cluster_name", "region_name", "verify_ssl", "debug", "blueprint_file_name", "manager_file_path",
}

// learn adds what d holds now to what was learnt before.
func (c *concealer) learn(d *deployment) {
	for _, secret := range d.secrets.values() {
		c.Add(secret)
		if parts, err := ordered.Decode([]byte(secret)); err == nil && strings.ContainsAny(secret, "{[") {
			eachText(parts, nil, func(text string) { c.Add(text) })
		}
	}
	for _, view := range append([]*deployment{d}, d.former...) {
		c.learnNamed(view.resolved)
		if manifests := view.Blueprint.Manifests; manifests != nil {
			c.learnNamed(manifests.Variables)
		}
		for _, subject := range view.instances {
			c.learnSettings(subject, subject.node.Properties)
			for _, operation := range subject.node.Operations {
				c.learnSettings(subject, operation.Inputs)
			}
			properties := subject.attributes().RuntimeProperties
			c.learnSecretObjects(properties)
			for key, value := range properties.All() {
				if text, isText := value.(string); isText && namesCredential(key) {
					c.Add(text)
				}
			}
		}
	}
}

func (c *concealer) learnSettings(subject *instance, settings *ordered.Map) {
	scope := subject.home.scope(subject)
	scope.MadeOfSecret = c.Add
	for key, value := range settings.All() {
		if len(subject.home.secrets.values()) > 0 {
			evaluateParts(subject.home.Blueprint, value, scope)
		}
		switch {
		case connects(key):
			c.learnCredentials(subject.readable(value))
		case key == helmConfig, key == helmFlags:
			c.learnPairs(subject.readable(value))
		case key == "file" || key == "files":
			c.Add(source.Credentials(subject.readable(value))...)
			c.learnOverrides(subject.readable(value))
		case key == "config_overrides" || key == "config_files":
			c.learnOverrides(subject.readable(value))
		case key == "config":
			c.learnSecretObjects(subject.readable(value))
		case key == "definition":
			definition, _ := subject.readable(value).(*ordered.Map)
			if slices.ContainsFunc(subject.node.TypeHierarchy, func(name string) bool { return strings.HasSuffix(name, ".resources.Secret") }) {
				c.learnSecretData(definition)
			}
			c.learnSecretObjects(definition)
		}
	}
}

// learnCredentials looks into text too, which may be a kubeconfig, or base64 of one.
func (c *concealer) learnCredentials(settings any) {
	eachText(settings, publicSettings, func(text string) {
		c.Add(text, strings.TrimPrefix(text, "Bearer "))
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = string(decoded)
			c.Add(text)
		}
		if documents, err := yamltext.Documents("", []byte(text)); err == nil && len(documents) == 1 {
			value, _ := yamltext.Value("", documents[0], yamltext.Cloudify)
			if inner, isMap := value.(*ordered.Map); isMap {
				c.learnCredentials(inner)
			}
		}
	})
}

func (c *concealer) learnNamed(value any) {
	eachMap(value, func(entries *ordered.Map) {
		for key, item := range entries.All() {
			if namesCredential(key) {
				c.learnCredentials(item)
			}
		}
	})
}

func (c *concealer) learnSecretObjects(value any) {
	eachMap(value, func(object *ordered.Map) {
		if isSecret(object) {
			c.learnSecretData(object)
		}
	})
}

func (c *concealer) learnSecretData(secret *ordered.Map) {
	var public []string
	if secret.Get("type") == "kubernetes.io/service-account-token" {
		public = []string{"namespace"}
	}
	eachText(secret.Get("stringData"), nil, func(text string) { c.Add(text) })
	eachText(secret.Get("data"), public, func(text string) {
		decoded, _ := base64.StdEncoding.DecodeString(text)
		c.Add(text, string(decoded))
	})
}

func isSecret(object *ordered.Map) bool { return object.Get("kind") == "Secret" }

// namesCredential reports a name such as db_password or apiKey, and not secret_name.
func namesCredential(name string) bool {
	name = strings.TrimRightFunc(strings.ToLower(name), func(char rune) bool { return !unicode.IsLetter(char) })
	endings := []string{"name", "names", "namespace", "path", "file", "type", "url"}
	words := []string{"token", "password", "passwd", "passphrase", "secret", "credential", "kubeconfig"}
	return !slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) }) &&
		(name != "key" && strings.HasSuffix(name, "key") || slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) }))
}

// mask returns a copy of value with no secret. Under a name that tells of one, or
// in a Secret, even a value too short for Text is masked.
func (c *concealer) mask(value any, wholly bool) any {
	switch typed := value.(type) {
	case nil, bool:
		return value
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			list[i] = c.mask(item, wholly)
		}
		return list
	case *ordered.Map:
		entries := ordered.NewMap()
		for key, item := range typed.All() {
			_, nested := item.(*ordered.Map)
			secretData := isSecret(typed) && (key == "data" || key == "stringData")
			entries.Set(key, c.mask(item, wholly || secretData || !nested && namesCredential(key)))
		}
		return entries
	}
	if wholly {
		return redact.Mask
	}
	text := fmt.Sprint(value)
	if masked := c.Text(text); masked != text {
		return masked
	}
	return value
}

// readable evaluates as much of value as it can: a secret that was not given must not hide an input beside it.
func (i *instance) readable(value any) any {
	return evaluateParts(i.home.Blueprint, value, i.home.scope(i))
}

func evaluateParts(source *blueprint.Blueprint, value any, scope blueprint.Scope) any {
	if result, err := source.Evaluate(value, scope); err == nil {
		return result
	}
	switch typed := value.(type) {
	case []any:
		list := make([]any, len(typed))
		for i, item := range typed {
			list[i] = evaluateParts(source, item, scope)
		}
		return list
	case *ordered.Map:
		entries := ordered.NewMap()
		for key, item := range typed.All() {
			if !strings.HasPrefix(key, "get_") { // Its arguments are names.
				entries.Set(key, evaluateParts(source, item, scope))
			}
		}
		return entries
	}
	return nil
}

// eachText visits the strings and numbers of value, but not those under the keys in except.
func eachText(value any, except []string, visit func(string)) {
	switch typed := value.(type) {
	case nil, bool:
	case []any:
		for _, item := range typed {
			eachText(item, except, visit)
		}
	case *ordered.Map:
		for key, item := range typed.All() {
			if !slices.Contains(except, key) {
				eachText(item, except, visit)
			}
		}
	default:
		visit(fmt.Sprint(value))
	}
}

func eachMap(value any, visit func(*ordered.Map)) {
	switch typed := value.(type) {
	case []any:
		for _, item := range typed {
			eachMap(item, visit)
		}
	case *ordered.Map:
		visit(typed)
		for _, item := range typed.All() {
			eachMap(item, visit)
		}
	}
}

// maskKeys is apart from mask, since functions find their way by the keys.
func (c *concealer) maskKeys(value any) any {
	switch typed := value.(type) {
	case []any:
		for i, item := range typed {
			typed[i] = c.maskKeys(item)
		}
	case *ordered.Map:
		entries := ordered.NewMap()
		for key, item := range typed.All() {
			entries.Set(c.Text(key), c.maskKeys(item))
		}
		return entries
	}
	return value
}
