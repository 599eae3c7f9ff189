// Package kustomize builds a kustomization from a tree of files, and starts no program.
package kustomize

import (
	"context"
	"fmt"
	"log"
	"path"
	"path/filepath"
	"sync"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/source"
)

const timeout = 10 * time.Minute

// building guards the schema that kustomize keeps in a global.
var building sync.Mutex

type builder struct{ git source.Git }

// New returns a Kustomize that fetches remote bases with git.
func New(git source.Git) source.Kustomize { return builder{git} }

func (b builder) Build(ctx context.Context, files resource.Files, folder string) ([]byte, error) {
	inTime, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	v := &view{
		FileSystem: filesys.MakeFsInMemory(), ctx: inTime, git: b.git,
		mounts: map[string]resource.Files{top: files}, repositories: map[source.GitRequest]resource.Files{},
		roles: map[string]role{}, contents: map[string][]byte{}, kustomizations: map[string][]byte{},
	}
	output, err := v.build(folder)
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case inTime.Err() != nil:
		err = fault.Transient(fault.LimitExceeded, "it took longer than the limit of %s", timeout)
	case v.failure != nil:
		err = v.failure
	case err != nil:
		for name, content := range v.contents {
			v.secrets.addManifest(name, content)
		}
		err = fault.Permanent(fault.InvalidDefinition, "%s", v.secrets.clean(err.Error()))
	default:
		return output, nil
	}
	return nil, fmt.Errorf("build the kustomization in %s: %w", folder, err)
}

func (v *view) build(folder string) (output []byte, err error) {
	if !filepath.IsLocal(path.Clean(folder)) {
		return nil, v.fail(fault.Permanent(fault.InvalidProperty, "the path leaves the blueprint or repository"))
	}
	building.Lock()
	defer building.Unlock()
	defer log.SetOutput(log.Writer())
	log.SetOutput(quietLog{})
	defer func() {
		if v.ownSchema {
			openapi.ResetOpenAPI()
		}
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize cannot handle these files: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	// As kubectl does: the legacy order, unless the kustomization has sortOptions.
	options.Reorder = krusty.ReorderOptionUnspecified
	objects, err := krusty.MakeKustomizer(options).Run(v, filepath.FromSlash(path.Join(top, folder)))
	if err != nil {
		return nil, err
	}
	return objects.AsYaml()
}
