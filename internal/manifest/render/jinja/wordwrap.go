package jinja

import (
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/manifest/render/session"
)

func wordWrapFilter(value any, args arguments) string {
	p := args.bind("width", int64(79), "break_long_words", true, "wrapstring", nil, "break_on_hyphens", true)
	text, width, separator := asString(value), asInt(p[0]), "\n"
	if p[2] != nil {
		separator = asString(p[2])
	}
	if width < 1 {
		session.Fail("wordwrap: the width must be positive")
	}
	var lines []string
	for _, paragraph := range splitLines(text, false) {
		if truth(p[3]) && length(paragraph) > width && strings.Contains(paragraph, "-") {
			session.Fail("wordwrap: breaking at hyphens is not supported; pass break_on_hyphens=false")
		}
		lines = append(lines, wrap(wordsAndGaps(paragraph), width, truth(p[1]))...)
	}
	return join(separator, lines...)
}

func isGap(c rune) bool { return c == ' ' || c == '\t' }

func wordsAndGaps(text string) [][]rune {
	var chunks [][]rune
	characters := []rune(text)
	for start, end := 0, 1; end <= len(characters); end++ {
		if end == len(characters) || isGap(characters[end]) != isGap(characters[start]) {
			chunks = append(chunks, characters[start:end])
			session.CheckItems(len(chunks))
			start = end
		}
	}
	return chunks
}

// wrap fills lines as Python's textwrap does. A paragraph gives at least one line.
func wrap(chunks [][]rune, width int, breakWords bool) []string {
	var lines []string
	for len(chunks) > 0 {
		if len(lines) > 0 && isGap(chunks[0][0]) {
			chunks = chunks[1:]
		}
		var line, last []rune
		for len(chunks) > 0 && len(line)+len(chunks[0]) <= width {
			last, chunks = chunks[0], chunks[1:]
			line = append(line, last...)
		}
		if len(chunks) > 0 && len(chunks[0]) > width {
			if room := width - len(line); breakWords {
				last, chunks[0] = chunks[0][:room], chunks[0][room:]
				line = append(line, last...)
			} else if len(line) == 0 {
				last, chunks = chunks[0], chunks[1:]
				line = last
			}
		}
		if len(last) > 0 && isGap(last[0]) {
			line = line[:len(line)-len(last)]
		}
		if len(line) > 0 {
			lines = append(lines, string(line))
			session.CheckItems(len(lines))
		}
	}
	if lines == nil {
		return []string{""}
	}
	return lines
}
