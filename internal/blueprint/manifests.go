package blueprint

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// Objects are marked with a hash of their node's id, so it must never change.
const (
	manifestsNode = "manifests"
	manifestsType = "cloudify.nodes.kubernetes.resources.MultipleFileDefinedResources"
)

// Manifests is what apply was given. It lies outside the node's properties, so
// that nothing in it is ever taken for a function.
type Manifests struct {
	Files     []Manifest   `json:"files"`
	Variables *ordered.Map `json:"variables,omitempty"`
	// Secrets names the variables whose values each command brings.
	Secrets   []string `json:"secrets,omitempty"`
	Namespace string   `json:"namespace"`
	Wait      bool     `json:"wait"`
	// Recursive says that subfolders were read.
	Recursive bool `json:"recursive,omitempty"`
}

// Manifest is one file, before rendering.
type Manifest struct {
	// Name is a relative path that no other file has.
	Name   string `json:"name"`
	Engine string `json:"engine"`
	Text   string `json:"text"`
}

// Read returns the file of that name.
func (m *Manifests) Read(name string) ([]byte, error) {
	for _, file := range m.Files {
		if file.Name == name {
			return []byte(file.Text), nil
		}
	}
	return nil, fmt.Errorf("%w among those given with -f", fs.ErrNotExist)
}

// FromManifests returns a blueprint of one node, which holds every object of
// manifests. It needs at least one file.
func FromManifests(manifests *Manifests) (*Blueprint, error) {
	if len(manifests.Files) == 0 {
		return nil, errors.New("there is no manifest to apply")
	}
	types, err := dsltype.Plugin()
	if err != nil {
		return nil, err
	}
	secrets := map[string]any{}
	for _, name := range manifests.Secrets {
		secrets[name] = map[string]any{"get_secret": name}
	}
	var files []any
	for _, file := range manifests.Files {
		files = append(files, map[string]any{
			"resource_path": file.Name, "template_engine": file.Engine, "strict_variables": true, "template_variables": secrets,
		})
	}
	properties, _ := ordered.FromPlain(map[string]any{
		"files": files, "options": map[string]any{"namespace": manifests.Namespace},
		"validate_resource_status": manifests.Wait, "use_if_exists": false, "store_secret_data": false,
	}).(*ordered.Map)
	operations := map[string]Operation{}
	for _, name := range []string{"create", "update", "delete"} {
		operations["cloudify.interfaces.lifecycle."+name] = Operation{Plugin: "kubernetes", Task: taskPrefix + "multiple_file_resource_" + name}
	}
	title := manifests.Files[0].Name
	if more := len(manifests.Files) - 1; more > 0 {
		title += fmt.Sprintf(" and %d more", more)
	}
	return &Blueprint{File: title, DSLVersion: "1_5", Manifests: manifests, Nodes: []*Node{{
		ID: manifestsNode, Type: manifestsType, TypeHierarchy: types.Hierarchy(manifestsType),
		Properties: properties, Operations: operations, Instances: 1,
	}}}, nil
}
