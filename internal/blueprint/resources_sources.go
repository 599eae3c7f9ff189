package blueprint

import (
	"context"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	tree "github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/source"
)

// checkSource reads only the blueprint's folder: of a URL or a repository it
// checks the spelling, and it builds no kustomization.
func (l *loader) checkSource(ctx context.Context, file resource) {
	known := ordered.NewMap()
	for key, value := range file.settings.All() {
		if !holdsUnknown(value) {
			known.Set(key, value)
		}
	}
	origin, err := source.New(file.path, known)
	if err != nil {
		l.problems.Add(file.at, "node %q: %v", file.node.ID, err)
	}
	if err != nil || origin.Place != source.InBlueprint {
		return
	}
	content, err := source.Survey(ctx, tree.Folder(l.blueprint.Dir), origin.Address)
	switch {
	case ctx.Err() != nil:
	case fault.Is(err, fault.FileNotFound) && content.Form != source.Folder:
		// A build may yet add it.
		l.problems.Refuse(file.at, "node %q: %s is not in the blueprint's folder%s", file.node.ID, file.path, suggestFile(l.blueprint.Dir, file.path))
	case err != nil:
		l.problems.Add(file.at, "node %q: %v", file.node.ID, err)
	default:
		if !content.IsTemplate(origin.Address, file.settings.Get("template_variables") != nil) {
			file.settings, _ = ordered.Clone(file.settings).(*ordered.Map)
			file.settings.Set("template_engine", "none")
		}
		for _, text := range content.Texts {
			file.path, file.inFolder = text.Name, content.Form == source.Folder
			l.checkManifest(ctx, file, text.Data)
		}
	}
}
