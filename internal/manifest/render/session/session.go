// Package session holds what both template engines need during one rendering:
// the position, errors, warnings, included files and limits.
//
// An engine gives up by calling Fail or passing a limit. That unwinds the stack
// to Run, because pongo2 offers no other way out of a writer or a loader.
package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// Position is a line of a template.
type Position struct {
	File string
	Line int
}

func (p Position) String() string { return fmt.Sprintf("%s, line %d", p.File, p.Line) }

// Host is the caller's side of a rendering. Either function may be nil.
type Host struct {
	Strict  bool
	Include func(path string) ([]byte, error)
	Warn    func(message string)
}

// Session is one rendering of one file.
type Session struct {
	// At is the tag being read or run. Engines keep it current.
	At Position

	ctx                 context.Context
	host                Host
	source              string
	files               map[string]string
	warned              map[string]bool
	steps, depth, built int
	code                int
	late                atomic.Bool
}

// abort carries an error, which lacks only its position, up to Run.
type abort struct{ err error }

// Fail ends the rendering with an InvalidTemplate error at the current position.
// The message may quote the template, but never a variable's value.
func Fail(format string, args ...any) {
	panic(abort{fault.Permanent(fault.InvalidTemplate, format, args...)})
}

// Run calls an engine on the named source, and turns its failure into an error.
func Run(ctx context.Context, name, source string, host Host, engine func(*Session) string) (text string, err error) {
	s := &Session{
		At: Position{name, 1}, ctx: ctx, host: host, source: source,
		files: map[string]string{}, warned: map[string]bool{},
	}
	defer time.AfterFunc(maxTime, func() { s.late.Store(true) }).Stop()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case abort:
			err = fmt.Errorf("%s: %w", s.At, cause.err)
		default:
			// pongo2 panics on such things as a division by zero. The panic's text may hold a value.
			err = fault.Permanent(fault.InvalidTemplate, "%s: the engine cannot evaluate this tag; check its operands", s.At)
		}
	}()
	s.stopIfEnded()
	text = engine(s)
	CheckText(len(text))
	return text, nil
}

// Undefined reports that the named variable was printed without being defined.
func (s *Session) Undefined(name string) {
	if s.host.Strict {
		Fail("%s is undefined, and strict_variables is on; add it to template_variables or give it a default", name)
	}
	key := s.At.File + "\x00" + name
	if s.warned[key] || s.host.Warn == nil {
		return
	}
	s.warned[key] = true
	s.host.Warn(fmt.Sprintf("%s: %s is undefined and renders as nothing; add it to template_variables or give it a default", s.At, name))
}

// Read returns the text of another file of the blueprint, and whether it exists.
func (s *Session) Read(path string) (string, bool) {
	if text, ok := s.files[path]; ok {
		return text, true
	}
	if s.host.Include == nil {
		Fail("other files cannot be included here")
	}
	data, err := s.host.Include(path)
	if fault.Is(err, fault.FileNotFound) || errors.Is(err, fs.ErrNotExist) {
		return "", false
	}
	if err == nil {
		data, err = yamltext.Text(data)
	}
	if err != nil {
		s.failToRead(path, err)
	}
	s.files[path] = string(data)
	return s.files[path], true
}

// failToRead keeps the cause's class: a host that is briefly away is not a broken template.
func (s *Session) failToRead(path string, cause error) {
	class := *fault.Of(cause)
	if class.Reason == fault.Internal {
		class.Reason = fault.InvalidTemplate
	}
	class.Err = errors.New("cannot include the file that the expression names; it must be a text file inside the blueprint")
	if s.isLiteral(path) {
		class.Err = fmt.Errorf("cannot include %q: %w", path, cause)
	}
	panic(abort{&class})
}

// FailMissing ends the rendering because Read did not find path.
func (s *Session) FailMissing(path string) {
	if s.isLiteral(path) {
		Fail("the blueprint has no file %q; paths start at the blueprint's root", path)
	}
	Fail("the blueprint has no file of the name that the expression gives; paths start at the blueprint's root")
}

// isLiteral tells a path that a template spells out from one made of variables.
func (s *Session) isLiteral(path string) bool {
	for _, text := range s.files {
		if strings.Contains(text, path) {
			return true
		}
	}
	return strings.Contains(s.source, path)
}
