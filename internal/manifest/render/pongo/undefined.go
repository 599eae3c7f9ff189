package pongo

import (
	"slices"
	"strconv"
	"strings"

	"github.com/flosch/pongo2/v6"
)

// variable is a name with the keys that follow it. pongo2 gives nil both for
// null and for a missing name, so the path is followed again to tell them apart.
type variable struct {
	name string
	root string
	keys []key
}

// key is a literal key or index, or the name of a variable that holds one.
type key struct {
	text     string
	indirect bool
}

// printedVariables finds the variables of an expression that have no default.
// It finds none in a condition, which may test for a missing one.
func printedVariables(args *pongo2.Parser) []variable {
	word := func(i int) string {
		if token := args.Get(i); token != nil && token.Typ != pongo2.TokenString {
			return token.Val
		}
		return ""
	}
	var variables []variable
	for i := range args.Count() {
		if slices.Contains([]string{"and", "or", "not", "in", "!", "&&", "||", "==", "!=", "<>"}, word(i)) {
			return nil
		}
		if args.Get(i).Typ != pongo2.TokenIdentifier || i > 0 && slices.Contains([]string{".", "|", ":", "(", ","}, word(i-1)) && !opensGroup(args, i-1) {
			continue
		}
		v, end := variable{name: word(i), root: word(i)}, i+1
		for ; word(end) == "."; end += 2 {
			v.name += "." + word(end+1)
			v.keys = append(v.keys, key{text: word(end + 1)})
		}
		if word(end) == "[" && word(end+2) == "]" {
			token := args.Get(end + 1)
			v.name += "[" + token.Val + "]"
			v.keys = append(v.keys, key{token.Val, token.Typ == pongo2.TokenIdentifier})
			end += 3
		}
		filter := strings.TrimPrefix(word(end+1), reserved)
		if word(end) != "|" || !slices.Contains([]string{"default", "default_if_none", "yesno", "length"}, filter) {
			variables = append(variables, v)
		}
	}
	return variables
}

// opensGroup tells a bracket that groups from one that passes arguments to a macro.
func opensGroup(args *pongo2.Parser, i int) bool {
	return args.Get(i).Val == "(" && (i == 0 || args.Get(i-1).Typ != pongo2.TokenIdentifier)
}

func lookup(ctx *pongo2.ExecutionContext, name string) (any, bool) {
	value, found := ctx.Private[name]
	if !found {
		value, found = ctx.Public[name]
	}
	return unwrap(value), found
}

func (v variable) isUndefined(ctx *pongo2.ExecutionContext) bool {
	value, found := lookup(ctx, v.root)
	for _, key := range v.keys {
		if key.indirect {
			held, _ := lookup(ctx, key.text)
			key.text = text(held)
		}
		switch owner := value.(type) {
		case nil:
			return true
		case map[string]any:
			value, found = owner[key.text]
		case []any:
			index, err := strconv.Atoi(key.text)
			if err != nil || index < 0 || index >= len(owner) {
				return true
			}
			value = owner[index]
		case *forLoop:
			if key.text != "Parentloop" {
				return !slices.Contains([]string{"Counter", "Counter0", "Revcounter", "Revcounter0", "First", "Last"}, key.text)
			}
		default:
			return false
		}
	}
	return !found
}
