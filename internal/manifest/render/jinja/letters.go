package jinja

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Python's case mappings are Unicode's full ones: "ß" becomes "SS".
func upper(text string) string { return cases.Upper(language.Und).String(text) }
func lower(text string) string { return cases.Lower(language.Und).String(text) }

func capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return cases.Title(language.Und).String(text[:size]) + lower(text[size:])
}

func isCased(c rune) bool { return unicode.IsUpper(c) || unicode.IsLower(c) || unicode.IsTitle(c) }

// titled capitalizes each word. The filter and the method differ in what ends one.
func titled(text string, endsWord func(rune) bool) string {
	var out strings.Builder
	start := 0
	for i, c := range text {
		if endsWord(c) {
			out.WriteString(capitalize(text[start:i]))
			out.WriteRune(c)
			_, size := utf8.DecodeRuneInString(text[i:])
			start = i + size
		}
	}
	return out.String() + capitalize(text[start:])
}

func titleMethod(text string) string {
	return titled(text, func(c rune) bool { return !isCased(c) })
}

func titleFilter(text string) string {
	return titled(text, func(c rune) bool { return isSpace(c) || strings.ContainsRune("-({[<", c) })
}

func swapCase(text string) string {
	var out strings.Builder
	for _, c := range text {
		if unicode.IsUpper(c) {
			out.WriteString(lower(string(c)))
		} else {
			out.WriteString(upper(string(c)))
		}
	}
	return out.String()
}

func caseConversion(method string) func(string) string {
	switch method {
	case "upper":
		return upper
	case "lower":
		return lower
	case "casefold":
		return cases.Fold().String
	case "capitalize":
		return capitalize
	case "title":
		return titleMethod
	case "swapcase":
		return swapCase
	}
	return nil
}

func textCheck(method string) func(string) bool {
	every := func(holds func(rune) bool) func(string) bool {
		return func(text string) bool { return text != "" && strings.TrimLeftFunc(text, holds) == "" }
	}
	unchangedBy := func(convert func(string) string) func(string) bool {
		return func(text string) bool { return strings.ContainsFunc(text, isCased) && convert(text) == text }
	}
	switch method {
	case "isdigit", "isdecimal":
		return every(unicode.IsDigit)
	case "isnumeric":
		return every(unicode.IsNumber)
	case "isalpha":
		return every(unicode.IsLetter)
	case "isalnum":
		return every(isAlphanumeric)
	case "isspace":
		return every(isSpace)
	case "isascii":
		return func(text string) bool { return len(text) == utf8.RuneCountInString(text) }
	case "islower":
		return unchangedBy(lower)
	case "isupper":
		return unchangedBy(upper)
	case "istitle":
		return unchangedBy(titleMethod)
	}
	return nil
}

func isAlphanumeric(c rune) bool { return unicode.IsLetter(c) || unicode.IsNumber(c) }
