package pongo

import (
	"errors"
	"strconv"
	"strings"

	"github.com/flosch/pongo2/v6"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/scan"
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// node makes a pongo2 tag of a function.
type node func(*pongo2.ExecutionContext, pongo2.TemplateWriter) *pongo2.Error

func (n node) Execute(ctx *pongo2.ExecutionContext, out pongo2.TemplateWriter) *pongo2.Error {
	return n(ctx, out)
}

func registerTags() error {
	return errors.Join(
		pongo2.RegisterTag(reserved+"piece", parsePiece),
		pongo2.RegisterTag(reserved+"print", parsePrint),
		pongo2.RegisterTag(reserved+"descend", parseDescend),
		pongo2.RegisterTag(reserved+"for", parseFor),
	)
}

// parsePiece reads the tag that stands for a text, or comes before one of the template's own tags.
func parsePiece(_ *pongo2.Parser, _ *pongo2.Token, args *pongo2.Parser) (pongo2.INodeTag, *pongo2.Error) {
	index, err := strconv.Atoi(args.Current().Val)
	if err != nil {
		return nil, args.Error(err.Error(), nil)
	}
	return node(func(ctx *pongo2.ExecutionContext, out pongo2.TemplateWriter) *pongo2.Error {
		st := stateOf(ctx)
		piece := st.pieces[index]
		st.session.At = piece.At
		clear(st.loads)
		if piece.Kind == scan.Text {
			st.write(out, piece.Body)
			return nil
		}
		st.write(out, "") // for what pongo2's own tags wrote
		st.guardLocals(ctx.Private, strings.Count(piece.Body, "+"))
		return nil
	}), nil
}

func (st *state) write(out pongo2.TemplateWriter, text string) {
	if buffer, ok := out.(interface{ Len() int }); ok {
		session.CheckText(buffer.Len() + len(text))
	}
	st.session.Spend(len(text))
	_, _ = out.WriteString(text) // always a buffer
}

// countedMacro is a macro whose calls count against the limits.
type countedMacro func(args ...*pongo2.Value) (*pongo2.Value, error)

// guardLocals holds the template's own macros and strings to the limits, before a tag uses them.
func (st *state) guardLocals(locals pongo2.Context, additions int) {
	for name, local := range locals {
		switch local := unwrap(local).(type) {
		case string:
			session.CheckText(len(local))
			session.CheckBuilt(len(local) * additions)
		case func(args ...*pongo2.Value) (*pongo2.Value, error):
			locals[name] = countedMacro(func(args ...*pongo2.Value) (result *pongo2.Value, err error) {
				st.session.Descend(func() {
					if result, err = local(args...); err != nil {
						st.fail(err)
					}
				})
				return result, nil
			})
		}
	}
}

func parseDescend(doc *pongo2.Parser, _ *pongo2.Token, _ *pongo2.Parser) (pongo2.INodeTag, *pongo2.Error) {
	body, _, err := doc.WrapUntilTag(reserved + "return")
	if err != nil {
		return nil, err
	}
	return node(func(ctx *pongo2.ExecutionContext, out pongo2.TemplateWriter) *pongo2.Error {
		st := stateOf(ctx)
		st.session.Descend(func() {
			if err := body.Execute(ctx, out); err != nil {
				st.fail(err)
			}
		})
		return nil
	}), nil
}

func parsePrint(_ *pongo2.Parser, start *pongo2.Token, args *pongo2.Parser) (pongo2.INodeTag, *pongo2.Error) {
	if args.Count() == 0 {
		return nil, args.Error("Expected a value", start)
	}
	variables := printedVariables(args)
	expression, err := args.ParseExpression()
	if err != nil {
		return nil, err
	}
	if args.Remaining() > 0 {
		return nil, args.Error("Expected '}}'", nil)
	}
	return node(func(ctx *pongo2.ExecutionContext, out pongo2.TemplateWriter) *pongo2.Error {
		st := stateOf(ctx)
		value, err := expression.Evaluate(ctx)
		if err != nil {
			return err
		}
		for _, variable := range variables {
			if variable.isUndefined(ctx) {
				st.session.Undefined(variable.name)
			}
		}
		st.write(out, text(value))
		return nil
	}), nil
}
