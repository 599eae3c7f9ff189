package auth

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
	"sigs.k8s.io/yaml"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// kubeconfig is one or more files, merged. It uses clientcmd's types and not
// its loader, which reads only the local disk and quotes content in errors.
type kubeconfig struct {
	current  string
	contexts map[string]entry[clientcmdv1.Context]
	clusters map[string]entry[clientcmdv1.Cluster]
	users    map[string]entry[clientcmdv1.AuthInfo]
}

// entry remembers its file, because its paths are relative to that.
type entry[T any] struct {
	value T
	at    property
	origin
}

func newKubeconfig() *kubeconfig {
	return &kubeconfig{
		contexts: map[string]entry[clientcmdv1.Context]{},
		clusters: map[string]entry[clientcmdv1.Cluster]{},
		users:    map[string]entry[clientcmdv1.AuthInfo]{},
	}
}

// add merges a file in. As in kubectl, the first file to use a name wins, and
// one file may not use a name twice.
func (k *kubeconfig) add(host Host, source property, data []byte, from origin) error {
	file, err := parseKubeconfig(source, data)
	if err != nil {
		return err
	}
	k.current = cmp.Or(k.current, file.CurrentContext)
	for _, user := range file.AuthInfos {
		host.Secret(user.AuthInfo.Token, user.AuthInfo.Password, string(user.AuthInfo.ClientKeyData))
	}
	return cmp.Or(
		merge(k.contexts, file.Contexts, "context", source, from, func(n clientcmdv1.NamedContext) (string, clientcmdv1.Context) { return n.Name, n.Context }),
		merge(k.clusters, file.Clusters, "cluster", source, from, func(n clientcmdv1.NamedCluster) (string, clientcmdv1.Cluster) { return n.Name, n.Cluster }),
		merge(k.users, file.AuthInfos, "user", source, from, func(n clientcmdv1.NamedAuthInfo) (string, clientcmdv1.AuthInfo) { return n.Name, n.AuthInfo }),
	)
}

func merge[Named, T any](into map[string]entry[T], list []Named, what string, source property, from origin, split func(Named) (string, T)) error {
	seen := map[string]bool{}
	for _, named := range list {
		name, value := split(named)
		if seen[name] {
			return source.invalid("the %s %q is defined twice; remove one", what, name)
		}
		seen[name] = true
		if _, taken := into[name]; !taken {
			into[name] = entry[T]{value, property{name: fmt.Sprintf("%s: %ss[%s]", source.name, what, name)}, from}
		}
	}
	return nil
}

func parseKubeconfig(source property, data []byte) (*clientcmdv1.Config, error) {
	file := &clientcmdv1.Config{}
	err := decodeDocument(source, data, "a kubeconfig", file)
	return file, err
}

// decodeDocument reads YAML or JSON. A parser's message may quote a credential,
// so only the place is taken from it.
func decodeDocument(source property, data []byte, what string, into any) error {
	if len(data) > maxFileBytes {
		return fault.Permanent(fault.LimitExceeded, "%s: is larger than %d MiB", source.name, maxFileBytes>>20)
	}
	text, err := yamltext.Text(data)
	if err != nil {
		return source.invalid("is not UTF-8 or UTF-16 text")
	}
	asJSON := text
	if !json.Valid(asJSON) {
		if asJSON, err = yaml.YAMLToJSON(skipEmptyDocuments(string(text))); err != nil {
			var line int
			if _, after, ok := strings.Cut(err.Error(), "yaml: line "); ok {
				if _, err := fmt.Sscanf(after, "%d:", &line); err == nil {
					return source.invalid("is not valid YAML or JSON, near line %d", line)
				}
			}
			return source.invalid("is not valid YAML or JSON")
		}
	}
	err = json.Unmarshal(asJSON, into)
	if err == nil {
		return nil
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return source.invalid("a field whose name ends in -data is not base64")
	}
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && typeErr.Field != "" {
		return source.invalid("the field %s has the wrong type or encoding", typeErr.Field)
	}
	return source.invalid("is not %s; give the content itself, not a path", what)
}

// skipEmptyDocuments blanks leading separators, since the parser reads only the first document.
func skipEmptyDocuments(text string) []byte {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "---" {
			lines[i] = ""
		} else if line != "" && line[0] != '#' {
			break
		}
	}
	return []byte(strings.Join(lines, "\n"))
}
