package cli

import (
	"errors"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// isDotenv goes by the file's name, or else by its first line: a pipe has no telling name.
func isDotenv(path, text string) bool {
	name := strings.ToLower(filepath.Base(path))
	switch filepath.Ext(name) {
	case ".yaml", ".yml", ".json":
		return false
	case ".env":
		return true
	}
	for line := range strings.Lines(text) {
		if !isRemark(line) {
			_, _, assigns := cutAssignment(line)
			return assigns || strings.HasPrefix(name, ".env.")
		}
	}
	return false
}

// parseDotenv reads NAME=VALUE lines. It expands nothing, and its errors show no text of the file.
func parseDotenv(path, text string) (*ordered.Map, error) {
	values := ordered.NewMap()
	for rest := text; rest != ""; {
		line, next, _ := strings.Cut(rest, "\n")
		if !isRemark(line) {
			name, written, assigns := cutAssignment(line)
			var value string
			var err error
			switch start := strings.TrimLeft(written, " \t"); {
			case !assigns:
				err = errors.New("expected NAME=VALUE; put a value of several lines in quotes")
			case strings.HasPrefix(start, `"`), strings.HasPrefix(start, "'"):
				value, next, err = cutQuoted(rest[len(line)-len(start):])
			default:
				value, _, _ = strings.Cut(written, " #")
				value, _, _ = strings.Cut(value, "\t#")
				value = strings.Trim(value, " \t")
			}
			if err != nil {
				return nil, &yamltext.Error{File: path, Line: 1 + strings.Count(text[:len(text)-len(rest)], "\n"), Message: err.Error()}
			}
			values.Set(name, value)
		}
		rest = next
	}
	return values, nil
}

func isRemark(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

func cutAssignment(line string) (name, value string, assigns bool) {
	left, value, assigns := strings.Cut(line, "=")
	words := strings.Fields(left)
	if len(words) == 2 && words[0] == "export" {
		words = words[1:]
	}
	if !assigns || len(words) != 1 {
		return "", "", false
	}
	return words[0], value, isName(words[0])
}

// isName reports whether a shell would take the word as it is.
func isName(word string) bool {
	return !strings.ContainsFunc(word, func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("_-.", char)
	})
}

// cutQuoted reads the quoted value with which text begins, and returns the lines after it.
func cutQuoted(text string) (value, next string, err error) {
	const escaped, meant = `nrt"\$`, "\n\r\t\"\\$"
	var read strings.Builder
	for quote, i := text[0], 1; i < len(text); i++ {
		char := text[i]
		if char == quote {
			tail, next, _ := strings.Cut(text[i+1:], "\n")
			if !isRemark(tail) {
				return "", "", errors.New(`text follows the closing quote; within double quotes, write a quote as \"`)
			}
			return read.String(), next, nil
		}
		if char == '\\' && quote == '"' && i+1 < len(text) {
			if at := strings.IndexByte(escaped, text[i+1]); at >= 0 {
				char, i = meant[at], i+1
			}
		}
		read.WriteByte(char)
	}
	return "", "", errors.New("the quote that opens here is never closed")
}
