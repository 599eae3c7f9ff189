package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The ways to spell a reason: a typed constant, a literal in a call, and a name of the API server's.
var reasonSpellings = []*regexp.Regexp{
	regexp.MustCompile(`\w +(?:fault\.)?Reason += "(\w+)"`),
	regexp.MustCompile(`fault\.(?:Reason\(|Permanent\(|Transient\(|Error\{\s*Reason: +)"(\w+)"`),
	regexp.MustCompile(`fault\.Reason\(metav1\.StatusReason(\w+)\)`),
}

func TestTroubleshootingHasEveryReason(t *testing.T) {
	t.Parallel()
	var keys string
	for line := range strings.Lines(read(t, repository, "docs/troubleshooting.md")) {
		if row, isRow := strings.CutPrefix(line, "| "); isRow {
			key, _, _ := strings.Cut(row, "|")
			keys += key
		}
	}
	var found []string
	for _, name := range programFiles(t) {
		source := read(t, repository, name)
		if !strings.Contains(source, "fault.") && !strings.HasPrefix(name, "internal/fault/") {
			continue
		}
		for _, spelling := range reasonSpellings {
			for _, match := range spelling.FindAllStringSubmatch(source, -1) {
				found = append(found, match[1])
				assert.Contains(t, keys, "`"+match[1]+"`", "%s has a reason with no row in docs/troubleshooting.md", name)
			}
		}
	}
	require.Subset(t, found, []string{"NamespaceTerminating", "HostFailed", "Forbidden"}, "the search no longer finds the reasons")
}
