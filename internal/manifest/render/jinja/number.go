package jinja

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// As in Python, a boolean is an integer.
func isInteger(value any) bool { return is[int64](value) || is[bool](value) || is[*big.Int](value) }
func isNumber(value any) bool  { return isInteger(value) || is[float64](value) }

func toBig(value any) *big.Int {
	switch value := value.(type) {
	case *big.Int:
		return value
	case int64:
		return big.NewInt(value)
	case bool:
		if value {
			return big.NewInt(1)
		}
		return new(big.Int)
	}
	failType("an integer", value)
	return nil
}

func checkBits(bits int) {
	session.Limit(bits, session.MaxIntegerBits, "an integer has more than %d bits")
}

func fromBig(number *big.Int) any {
	if number.IsInt64() {
		return number.Int64()
	}
	checkBits(number.BitLen())
	return number
}

// asInt reads a count or an index. It clamps one so large that it is past every limit anyway.
func asInt(value any) int {
	const bound = 1 << 30
	number := toBig(value)
	if number.BitLen() > 30 {
		return number.Sign() * bound
	}
	return int(number.Int64())
}

func asFloat(value any) float64 {
	if number, ok := value.(float64); ok {
		return number
	}
	if !isInteger(value) {
		failType("a number", value)
	}
	number, _ := toBig(value).Float64()
	return number
}

func truncate(number float64) any {
	if math.IsInf(number, 0) || math.IsNaN(number) {
		session.Fail("the number is not finite")
	}
	whole, _ := big.NewFloat(number).Int(nil)
	return fromBig(whole)
}

func arithmetic(operator string, left, right any) any {
	if (operator == "/" || operator == "//" || operator == "%") && !truth(right) {
		session.Fail("division by zero")
	}
	if is[float64](left) || is[float64](right) || operator == "**" && asFloat(right) < 0 {
		return floatArithmetic(operator, asFloat(left), asFloat(right))
	}
	a, b, result := toBig(left), toBig(right), new(big.Int)
	switch operator {
	case "+":
		result.Add(a, b)
	case "-":
		result.Sub(a, b)
	case "*":
		result.Mul(a, b)
	case "/":
		quotient, _ := new(big.Rat).SetFrac(a, b).Float64()
		return math.Copysign(quotient, asFloat(left)*asFloat(right))
	case "**":
		checkBits((a.BitLen() - 1) * asInt(right))
		result.Exp(a, b, nil)
	default:
		quotient, remainder := result.QuoRem(a, b, new(big.Int))
		if remainder.Sign()*b.Sign() < 0 { // Python rounds down, Go towards zero
			quotient.Sub(quotient, big.NewInt(1))
			remainder.Add(remainder, b)
		}
		if operator == "%" {
			result = remainder
		}
	}
	return fromBig(result)
}

func floatArithmetic(operator string, a, b float64) float64 {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	case "**":
		return floatPower(a, b)
	}
	remainder := math.Mod(a, b)
	quotient := math.Round((a - remainder) / b)
	if remainder != 0 && remainder < 0 != (b < 0) {
		remainder += b
		quotient--
	}
	if operator == "%" {
		return math.Copysign(remainder, b)
	}
	return math.Copysign(quotient, a/b)
}

// floatPower computes a small whole power exactly, since math.Pow is often one digit off from C's.
func floatPower(base, exponent float64) float64 {
	result := math.Pow(base, exponent)
	if math.IsNaN(result) || math.IsInf(result, 0) {
		session.Fail("the power is not a finite, real number")
	}
	exact := new(big.Rat).SetFloat64(base)
	if exact == nil || exponent != math.Trunc(exponent) || math.Abs(exponent) > 64 || result == 0 {
		return result
	}
	if exponent < 0 {
		exact.Inv(exact)
	}
	times := big.NewInt(int64(math.Abs(exponent)))
	result, _ = exact.SetFrac(new(big.Int).Exp(exact.Num(), times, nil), new(big.Int).Exp(exact.Denom(), times, nil)).Float64()
	return result
}

// numeral strips what Python allows around and between the digits of a number.
func numeral(text string) string {
	text = strings.ToLower(strings.TrimSpace(text))
	for i := 1; i+1 < len(text); i++ {
		if text[i] == '_' && (!isDigit(text[i-1]) || !isDigit(text[i+1])) {
			return ""
		}
	}
	if strings.Trim(text, "_") != text {
		return ""
	}
	return strings.ReplaceAll(text, "_", "")
}

// toFloat is Python's float().
func toFloat(value any) (float64, bool) {
	requireDefined(value)
	if text, ok := plain(value).(string); ok {
		number, err := strconv.ParseFloat(numeral(text), 64)
		return number, (err == nil || math.IsInf(number, 0)) && !strings.ContainsAny(text, "xX")
	}
	if !isNumber(value) {
		return 0, false
	}
	return asFloat(value), true
}

func intFilter(value any, args arguments) any {
	p := args.bind("default", int64(0), "base", int64(10))
	if isInteger(value) {
		return fromBig(toBig(value))
	}
	text, isText := plain(value).(string)
	if base := asInt(p[1]); isText && base >= 0 && base != 1 && base <= 36 {
		digits := numeral(text)
		checkBits(len(digits))
		number, ok := new(big.Int).SetString(digits, base)
		if prefix := map[int]string{2: "0b", 8: "0o", 16: "0x"}[base]; prefix != "" && strings.HasPrefix(strings.TrimLeft(digits, "+-"), prefix) {
			number, ok = new(big.Int).SetString(digits, 0)
		}
		if ok && (base != 0 || !strings.HasPrefix(digits, "0") || strings.ContainsAny(digits, "box")) {
			return fromBig(number)
		}
	}
	if number, ok := toFloat(value); ok && !math.IsNaN(number) && !math.IsInf(number, 0) {
		return truncate(number)
	}
	return p[0]
}

func roundFilter(value any, args arguments) any {
	const maxDigits = 300
	p := args.bind("precision", int64(0), "method", "common")
	number, digits := asFloat(value), min(max(asInt(p[0]), -maxDigits), maxDigits)
	scale := arithmetic("**", int64(10), int64(digits))
	switch asString(p[1]) {
	case "ceil":
		return arithmetic("/", truncate(math.Ceil(asFloat(arithmetic("*", value, scale)))), scale)
	case "floor":
		return arithmetic("/", truncate(math.Floor(asFloat(arithmetic("*", value, scale)))), scale)
	case "common":
	default:
		session.Fail("round: the method must be common, ceil or floor")
	}
	if digits < 0 {
		unit := math.Pow10(-digits)
		number = math.RoundToEven(number/unit) * unit
		if isInteger(value) {
			return truncate(number)
		}
		return number
	}
	if isInteger(value) {
		return fromBig(toBig(value))
	}
	number, _ = strconv.ParseFloat(strconv.FormatFloat(number, 'f', digits, 64), 64)
	return number
}

func fileSizeFilter(value any, args arguments) string {
	size, ok := toFloat(value)
	if !ok {
		failType("a number", value)
	}
	base, units := 1000.0, strings.Fields("kB MB GB TB PB EB ZB YB")
	if truth(args.bind("binary", false)[0]) {
		base, units = 1024, strings.Fields("KiB MiB GiB TiB PiB EiB ZiB YiB")
	}
	if size == 1 {
		return "1 Byte"
	}
	if size < base {
		return repr(truncate(size)) + " Bytes"
	}
	index, unit := 0, base*base
	for ; size >= unit && index < len(units)-1; unit *= base {
		index++
	}
	return strconv.FormatFloat(base*size/unit, 'f', 1, 64) + " " + units[index]
}
