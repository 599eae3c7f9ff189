package operations

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/companion"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/manifest"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/source"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// sourceNeed says how much an operation depends on URLs, repositories and kustomizations.
type sourceNeed int

const (
	sourcesRequired sourceNeed = iota
	// sourcesWanted is a deletion that the inventory cannot settle.
	sourcesWanted
	// sourcesSpared is a deletion that it can.
	sourcesSpared
)

// deletionPatience is how long a deletion waits for a source.
const deletionPatience = 10 * time.Second

// sources is what one operation knows of where its manifests come from.
type sources struct {
	need    sourceNeed
	reader  source.Reader
	commits []state.GitSource
	// partlyWritten marks an operation that leaves some objects as an earlier commit had them.
	partlyWritten bool
}

// prepareSources passes the call on before anything is fetched twice.
func (r *run) prepareSources(ctx context.Context, entries []fileSource) error {
	r.sources.reader.Blueprint, r.sources.commits = r.blueprintFiles(), nil
	for _, entry := range entries {
		if entry.origin.Place == source.InGit && r.sources.need == sourcesRequired {
			_, err := companion.Need[source.Git](ctx)
			return err
		}
	}
	return nil
}

func (r *run) readSource(ctx context.Context, origin source.Source) (source.Content, error) {
	if r.sources.need == sourcesRequired {
		return r.sources.reader.Read(ctx, origin)
	}
	if origin.Place == source.InBlueprint {
		// A kustomization may have remote bases.
		if content, err := source.Survey(ctx, r.blueprintFiles(), origin.Address); content.Form != source.Kustomization {
			return content, err
		}
	}
	if r.sources.need == sourcesSpared {
		return source.Content{}, nil
	}
	inTime, cancel := context.WithTimeout(ctx, deletionPatience)
	defer cancel()
	content, err := r.sources.reader.Read(inTime, origin)
	if errors.Is(err, companion.ErrNeeded) {
		_, missing := companion.Path()
		if missing == nil {
			return content, err
		}
		err = missing
	} else if err == nil || ctx.Err() != nil {
		return content, err
	}
	// An install that failed in this way wrote nothing, and its uninstall must not wait for the source's return.
	return content, fault.Permanent(fault.FileNotFound, "%s is out of reach: %s", origin, err.Error())
}

// loadFile returns the objects of one entry: a file, a folder or a kustomization.
func (r *run) loadFile(ctx context.Context, entry fileSource, templateContext *ordered.Map) ([]manifest.Document, error) {
	origin := entry.origin
	content, err := r.readSource(ctx, origin)
	if err != nil {
		return nil, err
	}
	if content.Commit != "" {
		r.report.Info("%s: %s is commit %s", origin, cmp.Or(origin.Ref, "the default branch"), content.Commit)
		r.sources.commits = append(r.sources.commits, state.GitSource{Address: origin.String(), Ref: origin.Ref, Commit: content.Commit})
	}
	if len(content.LeftOut) > 0 {
		r.report.Warn("%s: subfolders are not read, so %s is left out; list each in files, or add a kustomization", origin, strings.Join(content.LeftOut, ", "))
	}
	options := r.renderOptions(ctx, entry, content, templateContext)
	var documents []manifest.Document
	mayBeEmpty := content.IsTemplate(origin.Address, false) || len(content.Texts) == 0
	for _, text := range content.Texts {
		rendered, err := render.Render(ctx, text.Name, text.Data, options)
		if err != nil {
			return nil, err
		}
		decoded, err := manifest.Decode(text.Name, rendered)
		if err != nil {
			return nil, err
		}
		if documents = append(documents, decoded...); len(documents) > manifest.MaxObjects {
			return nil, fault.Permanent(fault.LimitExceeded, "%s holds more than the limit of %d objects; split it", origin, manifest.MaxObjects)
		}
		mayBeEmpty = mayBeEmpty || options.Engine != engineNone && bytes.Contains(text.Data, []byte("{%"))
	}
	// Even beside other entries, and with allow_empty: a broken server must not have its objects pruned.
	if len(documents) == 0 && !mayBeEmpty {
		return nil, fault.Permanent(fault.InvalidDefinition, "%s holds no object, so nothing was changed; to delete its objects, take it out of the blueprint", origin)
	}
	return documents, nil
}

const engineNone = "none"

// renderOptions keeps the node's properties and the blueprint's files from text that others may have written.
func (r *run) renderOptions(ctx context.Context, entry fileSource, content source.Content, templateContext *ordered.Map) render.Options {
	if !content.IsTemplate(entry.origin.Address, entry.variables != nil) {
		return render.Options{Engine: engineNone}
	}
	variables, _ := ordered.Clone(entry.variables).(*ordered.Map)
	options := render.Options{Engine: entry.engine, Variables: variables, Strict: entry.strict, Warn: r.report.warn}
	if content.Tree != nil && content.Form != source.Kustomization {
		options.Include = func(path string) ([]byte, error) { return content.Tree.Read(ctx, path) }
	}
	if entry.origin.Place != source.InBlueprint || content.Form == source.Kustomization {
		templateContext, _ = ordered.Clone(templateContext).(*ordered.Map)
		templateContext.Child("node").Delete("properties")
		templateContext.Child("instance").Delete("runtime_properties")
	}
	variables.Set("ctx", templateContext)
	return options
}

// recordCommits follows the writing of every object of the definition.
func (r *run) recordCommits() {
	// What an operation's inputs add says nothing of the node's own sources.
	if r.node.usesFiles() && (len(r.sources.commits) > 0 || !r.node.fromInputs) && !r.sources.partlyWritten {
		r.state.SetGitSources(r.sources.commits)
	}
}
