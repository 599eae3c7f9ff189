package yamltext

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// maxNumberLength keeps a long run of digits, which costs quadratic time, a string.
const maxNumberLength = 4096

var (
	kubernetesFloat = lazyPattern(`[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?`)
	pythonInteger   = lazyPattern(`[-+]?(0b[01_]+|0[0-7_]*|0x[\da-fA-F_]+|[1-9][\d_]*(:[0-5]?\d)*)`)
	pythonFloat     = lazyPattern(`([-+]?\d[\d_]*\.|\.\d)[\d_]*([eE][-+]\d+)?|[-+]?\d[\d_]*(:[0-5]?\d)+\.[\d_]*`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") })
}

func (c converter) scalar(node *yaml.Node) (any, error) {
	var value any
	switch {
	case node.Style&yaml.TaggedStyle != 0:
		var err error
		if value, err = c.tagged(node); err != nil {
			return nil, err
		}
	case node.Style != 0:
		return node.Value, nil
	default:
		value = c.plain(node.Value)
	}
	decimal, isFloat := value.(float64)
	if !isFloat {
		return value, nil
	}
	if math.IsInf(decimal, 0) || math.IsNaN(decimal) {
		return nil, invalid(c.name, node.Line, "JSON has no infinite number and no NaN; quote the value")
	}
	if c.dialect == Kubernetes {
		// kubectl goes through JSON text, where a whole number has no point.
		if whole, err := strconv.ParseInt(strconv.FormatFloat(decimal, 'f', -1, 64), 10, 64); err == nil {
			return whole, nil
		}
	}
	return decimal, nil
}

func (c converter) tagged(node *yaml.Node) (any, error) {
	value, fits := c.plain(node.Value), false
	switch node.Tag {
	case "!!str", "!!timestamp":
		return node.Value, nil
	case bareTag:
		if c.dialect == Kubernetes {
			return node.Value, nil
		}
		fits = true
	case "!!null":
		fits = value == nil
	case "!!bool":
		_, fits = value.(bool)
	case "!!int":
		switch value.(type) {
		case int64, json.Number:
			fits = true
		}
	case "!!float":
		if _, fits = value.(float64); !fits {
			decimal, err := strconv.ParseFloat(node.Value, 64)
			value, fits = decimal, err == nil
		}
	case "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(node.Value), ""))
		value, fits = string(decoded), err == nil && utf8.Valid(decoded)
	default:
		return nil, c.unknownTag(node)
	}
	if !fits {
		return nil, invalid(c.name, node.Line, "the value cannot be read as %s", node.Tag)
	}
	return value, nil
}

// unknownTag does not name the tag, which may be the start of a password.
func (c converter) unknownTag(node *yaml.Node) error {
	return invalid(c.name, node.Line, "the YAML tag is not supported; quote a value that starts with !")
}

func (c converter) plain(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false
	case "y", "Y", "n", "N":
		if c.dialect == Kubernetes {
			return text == "y" || text == "Y"
		}
	case ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF", ".nan", ".NaN", ".NAN":
		return math.NaN()
	}
	switch {
	case len(text) > maxNumberLength || !strings.ContainsAny(text[:1], "0123456789+-."):
		return text
	case c.dialect == Kubernetes:
		return kubernetesNumber(text)
	}
	return pythonNumber(text)
}

// kubernetesNumber returns the number that text spells, or else text.
func kubernetesNumber(text string) any {
	if text[0] == '.' {
		if decimal, err := strconv.ParseFloat(text, 64); err == nil {
			return decimal
		}
		return text
	}
	digits := strings.ReplaceAll(text, "_", "")
	if integer, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return integer
	}
	// kubectl also takes a sign after this prefix.
	if bits, isBinary := strings.CutPrefix(digits, "0b"); isBinary {
		if integer, err := strconv.ParseInt(bits, 2, 64); err == nil {
			return integer
		}
	}
	if large, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return float64(large)
	}
	if decimal, err := strconv.ParseFloat(digits, 64); err == nil && kubernetesFloat().MatchString(digits) {
		return decimal
	}
	return text
}

// pythonNumber returns the number that text spells in YAML 1.1, or else text.
func pythonNumber(text string) any {
	places := strings.Split(strings.ReplaceAll(strings.TrimLeft(text, "+-"), "_", ""), ":")
	if strings.Contains(text, ".") {
		if !pythonFloat().MatchString(text) {
			return text
		}
		total := 0.0
		for _, place := range places {
			part, _ := strconv.ParseFloat(place, 64) // out of range gives an infinity, which is refused
			total = total*60 + part
		}
		if text[0] == '-' {
			return -total
		}
		return total
	}
	if !pythonInteger().MatchString(text) {
		return text
	}
	total, ok := new(big.Int).SetString(places[0], 0)
	if !ok {
		return text
	}
	for _, place := range places[1:] {
		part, _ := strconv.ParseInt(place, 10, 64) // the pattern allows two digits
		total.Mul(total, big.NewInt(60)).Add(total, big.NewInt(part))
	}
	if text[0] == '-' {
		total.Neg(total)
	}
	if total.IsInt64() {
		return total.Int64()
	}
	return json.Number(total.String())
}
