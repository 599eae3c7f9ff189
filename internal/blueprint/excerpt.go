package blueprint

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/redact"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

const (
	maskedValue = redact.Mask
	maxExcerpt  = 160
)

// A line is read by patterns, since the file may be one that cannot be parsed.
type linePatterns struct{ key, value, name, harmless, sensitive, payload *regexp.Regexp }

var patterns = sync.OnceValue(func() linePatterns {
	return linePatterns{
		key:       regexp.MustCompile(`^["']?([\pL\d_./<-]+)["']? *:(?:\s|$)`),
		value:     regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"?|'(?:[^']|'')*'?|[^,\]}]+)`),
		name:      regexp.MustCompile(`^["']?[\pL\d_./-]+["']?$`),
		harmless:  regexp.MustCompile(`^(?i:-?\d{1,5}(?:\.\d{1,2})?|true|false|yes|no|null|~|[|>][+-]?)$`),
		sensitive: regexp.MustCompile(`(?i)pass|pwd|pin|token|secret|key|cred|auth|cert|code|value|default|env|variables`),
		payload:   regexp.MustCompile(`(?i)(?:^|[^\pL_])(?:string|binary)?data["']? *:|file_content|template_variables|dsl_definitions|default["']? *:`),
	}
})

// excerpt returns a line of YAML with its keys, and with only those values that
// are plainly no credential. It is empty if nothing of the line can be shown.
func excerpt(data []byte, number int) string {
	text, err := yamltext.Text(data)
	if err != nil || number < 1 {
		return ""
	}
	// YAML counts these as line breaks too.
	breaks := strings.NewReplacer("\r", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")
	lines := strings.SplitN(breaks.Replace(string(text)), "\n", number+1)
	if number > len(lines) {
		return ""
	}
	line := strings.TrimSpace(lines[number-1])
	outer, inText := outerLines(lines[:number])
	if inText {
		return ""
	}
	if entry, isEntry := strings.CutPrefix(line, "- "); isEntry && slices.Equal(outer, []string{"imports:"}) {
		entry, _, _ = strings.Cut(entry, " #")
		line = "- " + shownImport(strings.Trim(entry, `'" `))
	} else {
		line = maskValues(line, strings.Join(outer, "\n"))
	}
	if strings.Trim(line, "-* ") == "" {
		return ""
	}
	if letters := []rune(line); len(letters) > maxExcerpt {
		return string(letters[:maxExcerpt]) + "..."
	}
	return line
}

// shownImport drops what may be a credential from an import.
func shownImport(reference string) string {
	if before, _, isURL := strings.Cut(reference, "://"); isURL {
		start := strings.LastIndex(before, "-") + 1
		return reference[:start] + download.Shown(reference[start:])
	}
	if at := strings.LastIndex(reference, "@"); at >= 0 && strings.Contains(reference[:at], ":") {
		reference = maskedValue + reference[at:]
	}
	reference, _, _ = strings.Cut(reference, "?")
	return reference
}

// outerLines returns the lines that the last one is nested in, and whether it
// continues a text that one of them starts.
func outerLines(lines []string) (outer []string, inText bool) {
	depth := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t-")) }
	inner := depth(lines[len(lines)-1])
	for _, line := range slices.Backward(lines) {
		content := strings.TrimSpace(line[depth(line):])
		if content == "" || content[0] == '#' || depth(line) >= inner {
			continue
		}
		inner, outer = depth(line), append(outer, content)
		value := strings.TrimSpace(content[len(patterns().key.FindString(content)):])
		if strings.HasPrefix(value, "&") {
			_, value, _ = strings.Cut(value, " ")
		}
		inText = inText || value != "" && !strings.ContainsAny(value[:1], "{[#")
	}
	return outer, inText
}

func maskValues(line, outer string) string {
	var shown strings.Builder
	p, key, depth := patterns(), "", 0
	for rest := line; rest != "" && shown.Len() < 4*maxExcerpt; {
		token, visible := rest[:1], true
		switch match := p.key.FindStringSubmatch(rest); {
		case token == "#":
			return strings.TrimSpace(shown.String())
		case token == "{" || token == "[":
			depth++
		case depth > 0 && (token == "}" || token == "]"):
			depth, key = depth-1, ""
		case token == " " || token == "\t" || depth > 0 && token == "," || strings.HasPrefix(rest, "- "):
		case match != nil && (depth > 0 || key == ""):
			token, key = match[0], match[1]
			outer += "\n" + token
		default:
			if token = p.value.FindString(rest); depth == 0 || token == "" {
				token, _, _ = strings.Cut(rest, " #")
				rest = token
			}
			visible = mayShow(key, strings.TrimSpace(token), outer)
		}
		if rest = rest[len(token):]; !visible {
			token = maskedValue
		}
		shown.WriteString(token)
	}
	return strings.TrimSpace(shown.String())
}

func mayShow(key, value, outer string) bool {
	p := patterns()
	switch {
	case dsltype.IsFunction(key) && strings.HasPrefix(key, "get_"):
		return p.name.MatchString(value)
	case p.payload.MatchString(outer):
		return false
	case slices.Contains([]string{
		versionKey, "type", "item_type", "derived_from", "target", "implementation", "executor",
		"resource_path", "template_engine", "apiVersion", "kind", "name", "namespace",
		"precreate", "create", "configure", "start", "poststart", "prestop", "stop", "delete", "postdelete",
	}, key):
		return p.name.MatchString(value)
	}
	return p.harmless.MatchString(value) && !p.sensitive.MatchString(outer)
}
