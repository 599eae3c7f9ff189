package pongo

import (
	"maps"
	"slices"

	"github.com/flosch/pongo2/v6"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// forLoop is the value of `forloop`, with pongo2's names.
type forLoop struct {
	Counter, Counter0, Revcounter, Revcounter0 int
	First, Last                                bool
	Parentloop                                 *forLoop
}

// forTag replaces pongo2's, which walks a map in random order and a string by bytes, and cannot be stopped.
type forTag struct {
	names            []string
	source           pongo2.IEvaluator
	reversed, sorted bool
	body, empty      *pongo2.NodeWrapper
}

func parseFor(doc *pongo2.Parser, start *pongo2.Token, args *pongo2.Parser) (pongo2.INodeTag, *pongo2.Error) {
	const usage = "Expected {% for item in list %} or {% for key, value in map %}"
	tag := &forTag{}
	for more := true; more; more = len(tag.names) < 2 && args.Match(pongo2.TokenSymbol, ",") != nil {
		name := args.MatchType(pongo2.TokenIdentifier)
		if name == nil {
			return nil, args.Error(usage, start)
		}
		tag.names = append(tag.names, name.Val)
	}
	if args.Match(pongo2.TokenKeyword, "in") == nil {
		return nil, args.Error(usage, start)
	}
	var err *pongo2.Error
	if tag.source, err = args.ParseExpression(); err != nil {
		return nil, err
	}
	tag.reversed = args.Match(pongo2.TokenIdentifier, "reversed") != nil
	tag.sorted = args.Match(pongo2.TokenIdentifier, "sorted") != nil
	if args.Remaining() > 0 {
		return nil, args.Error(usage, start)
	}
	if tag.body, _, err = doc.WrapUntilTag("empty", "endfor"); err == nil && tag.body.Endtag == "empty" {
		tag.empty, _, err = doc.WrapUntilTag("endfor")
	}
	return tag, err
}

// rows returns what each iteration assigns: an item, or a key and its value.
func (t *forTag) rows(source *pongo2.Value) [][2]any {
	var rows [][2]any
	value := unwrap(source)
	if _, isMap := value.(map[string]any); !isMap && value != nil && len(t.names) > 1 {
		session.Fail("only a map can be looped over with two names")
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			rows = append(rows, [2]any{key, value[key]})
		}
	case string:
		session.CheckItems(source.Len())
		for _, c := range value {
			rows = append(rows, [2]any{string(c)})
		}
	default:
		for _, item := range items(value) {
			rows = append(rows, [2]any{item})
		}
	}
	if t.sorted {
		slices.SortStableFunc(rows, func(a, b [2]any) int { return compare(a[0], b[0]) })
	}
	if t.reversed {
		slices.Reverse(rows)
	}
	return rows
}

func (t *forTag) Execute(outer *pongo2.ExecutionContext, out pongo2.TemplateWriter) *pongo2.Error {
	source, err := t.source.Evaluate(outer)
	if err != nil {
		return err
	}
	ctx, rows := pongo2.NewChildExecutionContext(outer), t.rows(source)
	if len(rows) == 0 && t.empty != nil {
		return t.empty.Execute(ctx, out)
	}
	parent, _ := outer.Private["forloop"].(*forLoop)
	for i, row := range rows {
		stateOf(ctx).session.Step()
		for part, name := range t.names {
			ctx.Private[name] = row[part]
		}
		ctx.Private["forloop"] = &forLoop{
			Counter: i + 1, Counter0: i, Revcounter: len(rows) - i, Revcounter0: len(rows) - i - 1,
			First: i == 0, Last: i == len(rows)-1, Parentloop: parent,
		}
		if err := t.body.Execute(ctx, out); err != nil {
			return err
		}
	}
	return nil
}
