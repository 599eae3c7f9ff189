package jinja

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/tokens"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
)

// maxLabel shortens the spelling of an expression in messages.
const maxLabel = 200

// postfix reads a value with its attributes, subscripts and calls. The label
// spells them for messages; it comes from the template, never from a value.
func (r *reader) postfix() expression {
	label := "(...)"
	if token := r.args.Current(tokens.Name); token != nil {
		label = token.Val
	}
	result := r.primary()
	for {
		if len(label) > maxLabel {
			label = "(...)"
		}
		switch {
		case r.accept("."):
			result, label = r.attribute(result, label)
		case r.accept("["):
			label += r.subscriptLabel()
			result = r.subscript(result, label)
		case r.sees("("):
			result = r.call(result, label)
			label += "(...)"
		default:
			return result
		}
	}
}

func (r *reader) attribute(owner expression, label string) (expression, string) {
	token := r.args.Match(tokens.Integer, tokens.Float)
	if token == nil {
		name := r.name()
		label += "." + name
		return func(s *scope) any { return attribute(owner(s), name, label) }, label
	}
	label += "." + token.Val
	for digits := range strings.SplitSeq(token.Val, ".") { // rows.0.1 arrives as a float
		outer, index := owner, integerLiteral(digits)
		owner = func(s *scope) any { return item(outer(s), index, label) }
	}
	return owner, label
}

func (r *reader) subscriptLabel() string {
	if r.args.End() || r.args.Peek(tokens.RightBracket) == nil {
		return "[...]"
	}
	if token := r.args.Current(tokens.String); token != nil {
		return "[" + pyliteral.Quote(token.Val) + "]"
	}
	return "[" + r.args.Current().Val + "]"
}

func (r *reader) subscript(owner expression, label string) expression {
	bounds := [3]expression{constant(nil), constant(nil), constant(nil)}
	if !r.sees(":") {
		key := r.tuple(r.expression)
		if r.accept("]") {
			return func(s *scope) any { return item(owner(s), key(s), label) }
		}
		bounds[0] = key
	}
	for i := 1; i < len(bounds) && r.accept(":"); i++ {
		if !r.sees(":", "]") {
			bounds[i] = r.expression()
		}
	}
	r.expect("]")
	return func(s *scope) any { return s.built(slice(owner(s), bounds[0](s), bounds[1](s), bounds[2](s))) }
}

func (r *reader) call(callee expression, label string) expression {
	args := r.optionalArguments()
	return func(s *scope) any { return s.call(callee(s), label, args(s)) }
}

// startsBareArgument reports whether a test's argument follows without brackets, as in `is divisibleby 3`.
func (r *reader) startsBareArgument() bool {
	starts := r.args.Current(tokens.Name, tokens.String, tokens.Integer, tokens.Float, tokens.LeftBracket, tokens.LeftBrace)
	return starts != nil && !r.sees("else", "or", "and", "if", "is")
}

func (r *reader) optionalArguments() func(*scope) arguments {
	var adders []func(*scope, *arguments)
	if r.accept("(") {
		r.commaList(")", func() { adders = append(adders, r.argument()) })
	}
	return func(s *scope) arguments {
		var args arguments
		for _, add := range adders {
			add(s, &args)
		}
		return args
	}
}

func (r *reader) argument() func(*scope, *arguments) {
	switch {
	case r.accept("*"):
		values := r.expression()
		return func(s *scope, args *arguments) {
			args.positional = append(args.positional, iterate(values(s))...)
			session.CheckItems(len(args.positional))
		}
	case r.accept("**"):
		values := r.expression()
		return func(s *scope, args *arguments) {
			for key, value := range asDict(values(s)).all() {
				args.setNamed(asString(key), value)
			}
		}
	case r.seesPair("="):
		name := r.name()
		r.expect("=")
		value := r.expression()
		return func(s *scope, args *arguments) { args.setNamed(name, value(s)) }
	}
	value := r.expression()
	return func(s *scope, args *arguments) { args.positional = append(args.positional, value(s)) }
}

func (r *reader) primary() expression {
	switch token := r.args.Current(); {
	case token.Type == tokens.Name:
		return r.variable(r.name())
	case token.Type == tokens.String:
		var text strings.Builder
		for r.args.Current(tokens.String) != nil {
			text.WriteString(r.args.Next().Val)
		}
		return constant(text.String())
	case token.Type == tokens.Integer:
		return constant(integerLiteral(r.args.Next().Val))
	case token.Type == tokens.Float:
		// Beyond the range of a float, the result is infinite, as in Python.
		number, _ := strconv.ParseFloat(strings.ReplaceAll(r.args.Next().Val, "_", ""), 64)
		return constant(number)
	case r.accept("("):
		if r.accept(")") {
			return collection(kindTuple, nil)
		}
		inner := r.tuple(r.expression)
		r.expect(")")
		return inner
	case r.accept("["):
		var items []expression
		r.commaList("]", func() { items = append(items, r.expression()) })
		return collection(kindList, items)
	case r.accept("{"):
		return r.dictLiteral()
	}
	r.unexpected("a value")
	return nil
}

func (r *reader) variable(name string) expression {
	switch name {
	case "true", "True":
		return constant(true)
	case "false", "False":
		return constant(false)
	case "none", "None":
		return constant(nil)
	}
	if isDigit(name[0]) {
		dialect.FailSyntax("%s is neither a number nor a name", name)
	}
	r.mentions[name]++
	return func(s *scope) any { return s.lookup(name) }
}

func integerLiteral(text string) any {
	session.Limit(len(text), session.MaxIntegerBits, "an integer has more than %d bits")
	number, ok := new(big.Int).SetString(text, 0)
	if !ok || len(text) > 1 && text[0] == '0' && isDigit(text[1]) && number.Sign() != 0 {
		dialect.FailSyntax("%s is not an integer; put it in quotes if it is text", text)
	}
	return fromBig(number)
}

func (r *reader) dictLiteral() expression {
	var keys, values []expression
	r.commaList("}", func() {
		keys = append(keys, r.expression())
		r.expect(":")
		values = append(values, r.expression())
	})
	return func(s *scope) any {
		result := &dict{}
		for i, key := range keys {
			result.set(key(s), values[i](s))
		}
		return s.built(result)
	}
}
