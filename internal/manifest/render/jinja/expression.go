package jinja

import (
	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// expression is a compiled expression. The methods of reader that make one
// follow Jinja2's grammar, from the loosest binding to the tightest.
type expression func(*scope) any

func constant(value any) expression { return func(*scope) any { return value } }

// tuple reads one item, or several with commas between them.
func (r *reader) tuple(item func() expression) expression {
	first := item()
	if !r.sees(",") {
		return first
	}
	items := []expression{first}
	for r.accept(",") && !r.args.End() && !r.sees(")") {
		items = append(items, item())
	}
	return collection(kindTuple, items)
}

func collection(kind listKind, items []expression) expression {
	return func(s *scope) any {
		values := make([]any, len(items))
		for i, item := range items {
			values[i] = item(s)
		}
		return s.built(&list{kind: kind, items: values})
	}
}

func (r *reader) nested(read func() expression) expression {
	session.CheckNesting(r.nesting)
	r.nesting++
	result := read()
	r.nesting--
	return result
}

func (r *reader) expression() expression { return r.nested(r.conditional) }

func (r *reader) conditional() expression {
	result := r.or()
	for r.accept("if") {
		then, condition := result, r.or()
		otherwise := constant(undefined{name: "the missing else", quiet: true})
		if r.accept("else") {
			otherwise = r.expression()
		}
		result = func(s *scope) any {
			if truth(condition(s)) {
				return then(s)
			}
			return otherwise(s)
		}
	}
	return result
}

func (r *reader) or() expression  { return r.shortCircuit("or", true, r.and) }
func (r *reader) and() expression { return r.shortCircuit("and", false, r.not) }

func (r *reader) shortCircuit(word string, decisive bool, operand func() expression) expression {
	result := operand()
	for r.accept(word) {
		left, right := result, operand()
		result = func(s *scope) any {
			if value := left(s); truth(value) == decisive {
				return value
			}
			return right(s)
		}
	}
	return result
}

func (r *reader) not() expression {
	if !r.accept("not") {
		return r.comparison()
	}
	operand := r.nested(r.not)
	return func(s *scope) any { return !truth(operand(s)) }
}

func (r *reader) comparison() expression {
	first := r.sum()
	var operators []string
	var operands []expression
	for r.sees("==", "!=", "<", "<=", ">", ">=", "in") || r.sees("not") && r.seesPair("in") {
		operator := r.args.Next().Val
		if operator == "not" {
			operator += " " + r.args.Next().Val
		}
		operators, operands = append(operators, operator), append(operands, r.sum())
	}
	if operators == nil {
		return first
	}
	return func(s *scope) any {
		left := first(s)
		for i, operator := range operators {
			right := operands[i](s)
			if !holds(operator, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

func (r *reader) sum() expression           { return r.binary(r.concatenation, "+", "-") }
func (r *reader) concatenation() expression { return r.binary(r.product, "~") }
func (r *reader) product() expression       { return r.binary(r.power, "*", "/", "//", "%") }
func (r *reader) power() expression         { return r.binary(r.filtered, "**") }

func (r *reader) binary(operand func() expression, operators ...string) expression {
	result := operand()
	for r.sees(operators...) {
		operator := r.args.Next().Val
		left, right := result, operand()
		result = func(s *scope) any { return s.built(s.operate(operator, left(s), right(s))) }
	}
	return result
}

func (r *reader) filtered() expression {
	result := r.signed()
	for {
		switch {
		case r.accept("|"):
			operand, filter := result, r.filter()
			result = func(s *scope) any { return filter(s, operand(s)) }
		case r.accept("is"):
			result = r.test(result)
		case r.sees("("):
			result = r.call(result, "the value")
		default:
			return result
		}
	}
}

func (r *reader) signed() expression {
	if !r.sees("-", "+") {
		return r.postfix()
	}
	sign := int64(1)
	if r.args.Next().Val == "-" {
		sign = -1
	}
	operand := r.nested(r.signed)
	return func(s *scope) any {
		value := operand(s)
		if !isNumber(value) {
			failOperand("a sign", value)
		}
		return arithmetic("*", sign, value)
	}
}

// filterCall is a compiled filter with its arguments.
type filterCall func(s *scope, input any) any

func (r *reader) filter() filterCall {
	name, args := r.name(), r.optionalArguments()
	return func(s *scope, input any) any { return s.filter(name, input, args(s)) }
}

func (r *reader) test(operand expression) expression {
	negated := r.accept("not")
	name := r.name()
	var args func(*scope) arguments
	if r.startsBareArgument() {
		argument := r.nested(r.postfix)
		args = func(s *scope) arguments { return arguments{positional: []any{argument(s)}} }
	} else {
		args = r.optionalArguments()
	}
	return func(s *scope) any { return s.test(name, operand(s), args(s)) != negated }
}
