// Package pongo renders templates in Django's syntax with pongo2.
//
// pongo2 has no hooks for limits, undefined names or the printing of floats, so
// each file is first rewritten to use tags and filters of ours that supply them.
package pongo

import (
	"errors"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/flosch/pongo2/v6"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/scan"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// reserved starts the names of our tags, filters and state. Templates cannot spell it.
const reserved = "cfykube_"

const stateName = reserved + "state"

// mainFile is what pongo2 calls a template that it was given as a string.
const mainFile = "<string>"

// state is one rendering. It is also pongo2's only loader.
type state struct {
	session *session.Session
	// pieces are the tags and texts of all files. Our tags refer to them by index.
	pieces []scan.Piece
	files  map[string]rewritten
	// loads counts each file's loads since a tag last ran. pongo2 follows extends and import while it parses.
	loads   map[string]int
	missing string
}

// register extends pongo2, whose tags, filters and escaping are global.
var register = sync.OnceValue(func() error {
	pongo2.SetAutoescape(false)
	return errors.Join(registerTags(), registerFilters())
})

// Render fills in source, whose name is that of the session's position.
func Render(s *session.Session, source string, variables *ordered.Map) string {
	if err := register(); err != nil {
		session.Fail("setting up pongo2: %w", err)
	}
	st := &state{session: s, files: map[string]rewritten{}, loads: map[string]int{}}
	set := pongo2.NewSet(s.At.File, st)
	set.Globals[stateName] = st
	data := pongo2.Context{}
	for name, value := range variables.All() {
		// pongo2 refuses other names, in an error that shows the value.
		if isName(name) && name != stateName {
			data[name] = fromData(value)
		}
	}
	st.files[mainFile] = st.rewrite(s.At.File, source)
	template, err := set.FromString(st.files[mainFile].source)
	if err != nil {
		st.fail(err)
	}
	text, err := template.Execute(data)
	if err != nil {
		st.fail(err)
	}
	return text
}

// fail reports pongo2's error at the line of the original file. Its messages
// quote only the template; those of filters, which may quote a value, never get here.
func (st *state) fail(err error) {
	var cause *pongo2.Error
	if !errors.As(err, &cause) {
		session.Fail("pongo2 cannot render the file")
	}
	if cause.Sender == "fromfile" {
		st.session.FailMissing(st.missing)
	}
	message := strings.TrimRight(strings.ReplaceAll(cause.OrigError.Error(), reserved, ""), ".")
	if cause.Sender != "parser" && cause.Sender != "lexer" {
		// An error that passed through a macro starts with positions in the rewritten file.
		if _, last, nested := strings.Cut(message[max(0, strings.LastIndex(message, "[Error")):], "] "); nested {
			message = last
		}
		session.Fail("%s", message)
	}
	if lines := st.files[cause.Filename].lines; len(lines) > 0 {
		st.session.At = lines[min(max(cause.Line, 1), len(lines))-1]
	}
	dialect.FailSyntax("%s", message)
}

// Abs leaves a path as it is: all start at the blueprint's root.
func (*state) Abs(_, name string) string { return name }

// Get gives pongo2 another file of the blueprint.
func (st *state) Get(path string) (io.Reader, error) {
	st.loads[path]++
	session.Limit(st.loads[path], session.MaxDepth, "files extend or import one another more than %d deep")
	if _, known := st.files[path]; !known {
		source, found := st.session.Read(path)
		if !found {
			st.missing = path
			return nil, fs.ErrNotExist
		}
		st.files[path] = st.rewrite(path, source)
	}
	st.session.Spend(len(st.files[path].source))
	return strings.NewReader(st.files[path].source), nil
}

func stateOf(ctx *pongo2.ExecutionContext) *state { return ctx.Public[stateName].(*state) }

func fromData(data any) any {
	switch data := data.(type) {
	case *ordered.Map:
		entries := map[string]any{}
		for key, value := range data.All() {
			entries[key] = fromData(value)
		}
		return entries
	case []any:
		items := make([]any, len(data))
		for i, value := range data {
			items[i] = fromData(value)
		}
		return items
	case int64:
		return int(data) // the type of pongo2's literals, which `in` compares by type
	}
	return data
}
