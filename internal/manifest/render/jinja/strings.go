package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

// stringMethod returns one of Python's methods of text, or nil.
func stringMethod(text, name string) function {
	if convert := caseConversion(name); convert != nil {
		return withoutArguments(func() any { return convert(text) })
	}
	if check := textCheck(name); check != nil {
		return withoutArguments(func() any { return check(text) })
	}
	switch name {
	case "strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "replace", "join", "format",
		"center", "ljust", "rjust", "zfill":
		return func(m *machine, args arguments) any { return m.editText(text, name, args) }
	case "split", "rsplit", "splitlines", "partition", "rpartition":
		return func(_ *machine, args arguments) any { return splitText(text, name, args) }
	case "startswith", "endswith", "count", "find", "rfind", "index", "rindex":
		return func(_ *machine, args arguments) any { return searchText(text, name, args) }
	case "encode", "expandtabs", "format_map", "isidentifier", "isprintable", "maketrans", "translate":
		return unsupported("the method " + name)
	}
	return nil
}

// markupMethod leaves out the methods with which Jinja2 would escape the arguments.
func markupMethod(text markup, name string) function {
	method := stringMethod(string(text), name)
	if method == nil {
		return nil
	}
	if slices.Contains([]string{"replace", "join", "format"}, name) {
		return unsupported("the method " + name + " on the result of tojson, safe or escape")
	}
	return func(m *machine, args arguments) any {
		result := method(m, args)
		if edited, ok := result.(string); ok {
			return markup(edited)
		}
		return result
	}
}

func (m *machine) editText(text, method string, args arguments) string {
	switch method {
	case "strip", "lstrip", "rstrip":
		return strip(text, method, args.bind("chars", nil)[0])
	case "removeprefix":
		return strings.TrimPrefix(text, asString(args.bind("prefix", required)[0]))
	case "removesuffix":
		return strings.TrimSuffix(text, asString(args.bind("suffix", required)[0]))
	case "replace":
		p := args.bind("old", required, "new", required, "count", int64(-1))
		return replace(text, asString(p[0]), asString(p[1]), asInt(p[2]))
	case "join":
		var parts []string
		for _, part := range iterate(args.bind("iterable", required)[0]) {
			parts = append(parts, asString(part))
		}
		return join(text, parts...)
	case "format":
		return m.braceFormat(text, args)
	case "zfill":
		sign := ""
		if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
			sign = text[:1]
		}
		return layout{fill: "0", align: "=", width: asInt(args.bind("width", required)[0])}.pad(sign, text[len(sign):])
	}
	p := args.bind("width", required, "fillchar", " ")
	l := layout{width: asInt(p[0]), fill: asString(p[1]), align: ">"}
	if length(l.fill) != 1 {
		session.Fail("%s: the fill must be one character", method)
	}
	if method == "center" {
		return center(text, l.width, l.fill)
	}
	if method == "ljust" {
		l.align = "<"
	}
	return l.pad("", text)
}

func center(text string, width int, fill string) string {
	gap := max(0, width-length(text))
	left := gap/2 + gap&width&1
	return repeat(fill, left) + text + repeat(fill, gap-left)
}

func isSpace(c rune) bool { return unicode.IsSpace(c) || c >= 0x1c && c <= 0x1f }

func strip(text, method string, characters any) string {
	unwanted := isSpace
	if characters != nil {
		set := asString(characters)
		unwanted = func(c rune) bool { return strings.ContainsRune(set, c) }
	}
	if method != "rstrip" {
		text = strings.TrimLeftFunc(text, unwanted)
	}
	if method != "lstrip" {
		text = strings.TrimRightFunc(text, unwanted)
	}
	return text
}

func replace(text, old, replacement string, limit int) string {
	count := strings.Count(text, old)
	if limit >= 0 {
		count = min(count, limit)
	}
	session.CheckText(len(text) + count*(len(replacement)-len(old)))
	return strings.Replace(text, old, replacement, count)
}

func searchText(text, method string, args arguments) any {
	p := args.bind("sub", required, "start", nil, "end", nil)
	offset := 0
	if characters := []rune(text); p[1] != nil || p[2] != nil {
		offset = len(characters) - len(sliceOf(characters, p[1], nil, nil))
		text = string(sliceOf(characters, p[1], p[2], nil))
	}
	if method == "startswith" || method == "endswith" {
		has, affixes := strings.HasPrefix, p[:1]
		if method == "endswith" {
			has = strings.HasSuffix
		}
		if several, ok := p[0].(*list); ok && several.isTuple() {
			affixes = several.items
		}
		return slices.ContainsFunc(affixes, func(affix any) bool { return has(text, asString(affix)) })
	}
	if method == "count" {
		return int64(strings.Count(text, asString(p[0])))
	}
	index := strings.Index(text, asString(p[0]))
	if method[0] == 'r' {
		index = strings.LastIndex(text, asString(p[0]))
	}
	if index >= 0 {
		return int64(offset + length(text[:index]))
	}
	if strings.HasSuffix(method, "index") {
		session.Fail("%s: the text is not found", method)
	}
	return int64(-1)
}

func splitText(text, method string, args arguments) any {
	switch method {
	case "splitlines":
		return stringList(splitLines(text, truth(args.bind("keepends", false)[0])))
	case "partition":
		separator := asSeparator(args.bind("sep", required)[0])
		if before, after, found := strings.Cut(text, separator); found {
			return newTuple(before, separator, after)
		}
		return newTuple(text, "", "")
	case "rpartition":
		separator := asSeparator(args.bind("sep", required)[0])
		if index := strings.LastIndex(text, separator); index >= 0 {
			return newTuple(text[:index], separator, text[index+len(separator):])
		}
		return newTuple("", "", text)
	}
	p := args.bind("sep", nil, "maxsplit", int64(-1))
	if method == "split" {
		return stringList(split(text, p[0], asInt(p[1])))
	}
	if p[0] != nil {
		p[0] = reversed(asString(p[0]))
	}
	parts := split(reversed(text), p[0], asInt(p[1]))
	slices.Reverse(parts)
	for i, part := range parts {
		parts[i] = reversed(part)
	}
	return stringList(parts)
}

func asSeparator(value any) string {
	separator := asString(value)
	if separator == "" {
		session.Fail("the separator is empty")
	}
	return separator
}

func reversed(text string) string {
	characters := []rune(text)
	slices.Reverse(characters)
	return string(characters)
}

func split(text string, separator any, cuts int) []string {
	if cuts < 0 || cuts > session.MaxItems {
		cuts = session.MaxItems // one part too many, which the caller refuses
	}
	if separator != nil {
		mark := asSeparator(separator)
		return strings.SplitN(text, mark, min(cuts, strings.Count(text, mark))+1)
	}
	var parts []string
	for {
		if text = strings.TrimLeftFunc(text, isSpace); text == "" {
			return parts
		}
		end := strings.IndexFunc(text, isSpace)
		if end < 0 || len(parts) == cuts {
			return append(parts, text)
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
}

func splitLines(text string, keepEnds bool) []string {
	var lines []string
	for text != "" {
		session.CheckItems(len(lines))
		end := strings.IndexAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		if end < 0 {
			return append(lines, text)
		}
		_, size := utf8.DecodeRuneInString(text[end:])
		if strings.HasPrefix(text[end:], "\r\n") {
			size++
		}
		line := text[:end]
		if keepEnds {
			line = text[:end+size]
		}
		lines, text = append(lines, line), text[end+size:]
	}
	return lines
}
