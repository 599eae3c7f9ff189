package jinja

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

func (m *machine) operate(operator string, left, right any) any {
	switch {
	case operator == "~":
		return join("", m.text(left), m.text(right))
	case isNumber(left) && isNumber(right):
		return arithmetic(operator, left, right)
	case operator == "%" && is[string](left):
		return m.percentFormat(asString(left), right)
	}
	requireDefined(left, right)
	if operator == "*" && isInteger(left) {
		left, right = right, left
	}
	a, isList := left.(*list)
	isList = isList && (a.kind == kindList || a.isTuple())
	switch b, _ := right.(*list); {
	case operator == "+" && is[string](left) && is[string](right):
		return join("", asString(left), asString(right))
	case operator == "+" && is[string](plain(left)) && is[string](plain(right)):
		return markup(join("", string(m.escape(left)), string(m.escape(right))))
	case operator == "+" && isList && b != nil && a.kind == b.kind && a.kind != kindGroup:
		return &list{a.kind, slices.Concat(a.items, b.items)}
	case operator == "*" && is[string](plain(left)) && isInteger(right):
		return like(left, repeat(asString(left), asInt(right)))
	case operator == "*" && isList && isInteger(right) && a.kind != kindGroup:
		times := max(0, asInt(right))
		session.CheckItems(len(a.items) * times)
		return &list{a.kind, slices.Repeat(a.items, times)}
	}
	session.Fail("%s does not work on %s and %s; ~ joins text, and the int filter makes a number", operator, describe(left), describe(right))
	return nil
}

func join(separator string, parts ...string) string {
	var text session.Text
	for i, part := range parts {
		if i > 0 {
			text.Add(separator)
		}
		text.Add(part)
	}
	return text.String()
}

func repeat(text string, times int) string {
	times = max(0, times)
	session.CheckText(len(text) * times)
	return strings.Repeat(text, times)
}

// holds applies a comparison operator.
func holds(operator string, left, right any) bool {
	switch operator {
	case "==":
		return equal(left, right)
	case "!=":
		return !equal(left, right)
	case "in":
		return contains(right, left)
	case "not in":
		return !contains(right, left)
	}
	order := compare(left, right)
	if isNaN(left) || isNaN(right) {
		return false
	}
	return order < 0 && operator[0] == '<' || order > 0 && operator[0] == '>' || order == 0 && len(operator) == 2
}

func isNaN(value any) bool {
	number, ok := value.(float64)
	return ok && math.IsNaN(number)
}

func contains(container, wanted any) bool {
	switch container := plain(container).(type) {
	case string:
		return strings.Contains(container, asString(wanted))
	case *dict:
		_, found := container.get(wanted)
		return found
	case *list:
		var c comparer
		index := slices.IndexFunc(container.items, func(value any) bool { return c.equal(value, wanted, 0) })
		if container.kind == kindGenerator {
			if container.items = container.items[index+1:]; index < 0 {
				container.items = nil
			}
		}
		return index >= 0
	case undefined:
		return false
	}
	failOperand("in", container)
	return false
}

// comparer bounds a comparison: lists that share their parts can be vast, or contain themselves.
type comparer struct{ visits int }

func equal(a, b any) bool  { return new(comparer).equal(a, b, 0) }
func compare(a, b any) int { return new(comparer).compare(a, b, 0) }

func (c *comparer) visit(depth int) {
	c.visits++
	session.Limit(c.visits, session.MaxText, "the template compares more than %d values at once")
	session.CheckNesting(depth)
}

func (c *comparer) equal(a, b any, depth int) bool {
	c.visit(depth)
	if isNumber(a) && isNumber(b) {
		return !isNaN(a) && compareNumbers(a, b) == 0
	}
	switch a := plain(a).(type) {
	case undefined:
		return is[undefined](b)
	case function:
		return false
	case *list:
		other, ok := b.(*list)
		return ok && c.equalLists(a, other, depth)
	case *dict:
		other, ok := b.(*dict)
		if !ok || len(a.keys) != len(other.keys) {
			return false
		}
		for key, value := range a.all() {
			if counterpart, ok := other.get(key); !ok || !c.equal(value, counterpart, depth+1) {
				return false
			}
		}
		return true
	default:
		return a == plain(b)
	}
}

func (c *comparer) equalLists(a, b *list, depth int) bool {
	switch {
	case a == b:
		return true
	case a.kind != b.kind && (!a.isTuple() || !b.isTuple()), len(a.items) != len(b.items):
		return false
	case a.kind == kindKeys || a.kind == kindItems:
		return !slices.ContainsFunc(a.items, func(value any) bool { return !contains(b, value) })
	}
	return a.isIndexed() && slices.EqualFunc(a.items, b.items, func(x, y any) bool { return c.equal(x, y, depth+1) })
}

func (c *comparer) compare(a, b any, depth int) int {
	c.visit(depth)
	requireDefined(a, b)
	if isNumber(a) && isNumber(b) {
		return compareNumbers(a, b)
	}
	if is[string](plain(a)) && is[string](plain(b)) {
		return strings.Compare(asString(a), asString(b))
	}
	x, _ := a.(*list)
	y, _ := b.(*list)
	if x == nil || y == nil || x.kind != y.kind || !x.isIndexed() {
		session.Fail("cannot order %s and %s", describe(a), describe(b))
		return 0
	}
	return slices.CompareFunc(x.items, y.items, func(p, q any) int {
		if c.equal(p, q, depth+1) {
			return 0
		}
		return c.compare(p, q, depth+1)
	})
}

func compareNumbers(a, b any) int {
	if isInteger(a) && isInteger(b) {
		return toBig(a).Cmp(toBig(b))
	}
	if isNaN(a) || isNaN(b) {
		return cmp.Compare(asFloat(a), asFloat(b))
	}
	exact := func(value any) *big.Float {
		if number, ok := value.(float64); ok {
			return big.NewFloat(number)
		}
		return new(big.Float).SetInt(toBig(value))
	}
	return exact(a).Cmp(exact(b))
}
