package runner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// refuseAccidents refuses the deletions of an apply that seems to have forgotten a flag.
func (p *planner) refuseAccidents(options *ApplyOptions) {
	if options == nil || options.AllowPrune {
		return
	}
	var lacking []string
	for _, revision := range p.Former {
		if last := revision.Blueprint.Manifests; last != nil {
			lacking = append(lacking, options.omissions(last)...)
		}
	}
	if len(lacking) == 0 {
		return
	}
	for _, own := range p.forecasts {
		for i, change := range own.changes {
			// This beats a refusal of data loss, whose advice would lead the wrong way.
			if change.Action == protocol.ActionDelete || change.Action == protocol.ActionReplace {
				own.changes[i].Refusal = fmt.Sprintf("%s would be deleted, and this command lacks what the last apply had: %s; give that again, or pass --allow-prune",
					change.Object, strings.Join(lacking, ", "))
			}
		}
	}
}

// omissions names what last was given, and still matters, but o lacks. A variable
// that a template only tests, or has a default for, goes missing with no error.
func (o *ApplyOptions) omissions(last *blueprint.Manifests) (lacking []string) {
	if last.Recursive && o.SkippedFolders {
		lacking = append(lacking, "-R")
	}
	given := givenNames(&o.Manifests)
	for _, name := range givenNames(last) {
		if o.TagWords[name] && !slices.Contains(given, name) {
			lacking = append(lacking, "a value for "+name)
		}
	}
	return lacking
}

func givenNames(manifests *blueprint.Manifests) (names []string) {
	for name := range manifests.Variables.All() {
		names = append(names, name)
	}
	return append(names, manifests.Secrets...)
}
