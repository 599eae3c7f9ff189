package yamltext_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
	kjson "k8s.io/apimachinery/pkg/util/json"
	kyaml "sigs.k8s.io/yaml"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

var documentSeeds = []string{
	"a: 1\n---\n# nothing\n---\nb: [x, {c: ~}]\n...\n", "a: |\n  one\n  ---\n  two\n--- # next\nb: >-\n  c\n\n  d\n",
	"- &b {a: 1, b: 1}\n- {a: 2, <<: [*b]}\n", "{\"a\": \"\\/\\ud83d\\ude00\",\n\t\"b\": [1e3, -0, 12345678901234567890]}\n{\"c\": null}",
	"[0644, 0x1F, 1_000, 1.10, on, 12:30, 2024-01-01, !!binary aGk=, !!float 1]", "%YAML 1.1\n---\n? a\n: 'b\n  c'\n",
	"a: *hunter2", "a: !hunter2 b", "a: !!int hunter2", "a: \"hunter2\\q\"", "a: {{ hunter2 }}", "%hunter2\n---", "a: 1\na: 2",
	"\xff\xfea\x00:\x00 \x001\x00", "a: 1\n\uFEFF---\nb: 2",
}

// readAll returns each document as JSON.
func readAll(t *testing.T, text string, dialect yamltext.Dialect) ([]string, error) {
	t.Helper()
	nodes, err := yamltext.Documents("f", []byte(text))
	var documents []string
	for _, node := range nodes {
		value, err := yamltext.Value("f", node, dialect)
		if err != nil {
			return nil, err
		}
		encoded, err := ordered.Encode(value)
		require.NoError(t, err)
		documents = append(documents, string(encoded))
	}
	return documents, err
}

func isClean(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsAny(text, "\x00\r\uFEFF")
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func FuzzDocuments(f *testing.F) {
	for _, seed := range documentSeeds {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, cloudify bool) {
		dialect := yamltext.Kubernetes
		if cloudify {
			dialect = yamltext.Cloudify
		}
		documents, err := readAll(t, text, dialect)
		if err != nil {
			var located *yamltext.Error
			require.ErrorAs(t, err, &located)
			require.Positive(t, located.Line, err)
			if !strings.HasPrefix(located.Message, "the key ") {
				require.NotContains(t, err.Error(), "hunter2")
			}
		}
		for _, document := range documents {
			again, err := readAll(t, "["+document+"]", dialect)
			// The brackets take the deepest document past the limit.
			if strings.Count(document, "[")+strings.Count(document, "{") < yamltext.MaxDepth {
				require.NoError(t, err, document)
				require.Equal(t, []string{"[" + document + "]"}, again)
			}
		}
		if !isClean(text) {
			return
		}
		windows := strings.ReplaceAll(text, "\n", "\r\n")
		for _, variant := range []string{"\uFEFF" + text, windows, inUTF16(windows, binary.LittleEndian), inUTF16(text, binary.BigEndian)} {
			same, sameErr := readAll(t, variant, dialect)
			require.Equal(t, fmt.Sprint(err), fmt.Sprint(sameErr), "%q", variant)
			require.Equal(t, documents, same, "%q", variant)
		}
	})
}

// Joining two files may be refused, but must never lose, add or alter a document.
func FuzzJoinedDocuments(f *testing.F) {
	for i, seed := range documentSeeds {
		f.Add(seed, documentSeeds[(i+1)%len(documentSeeds)])
	}
	f.Add(`{"a": [1.0, "b", true]}`, `[{"c": -2e1}]`)
	f.Fuzz(func(t *testing.T, first, second string) {
		first += "\n"
		before, firstErr := readAll(t, first, yamltext.Kubernetes)
		after, secondErr := readAll(t, second, yamltext.Kubernetes)
		if firstErr != nil || secondErr != nil || !isClean(first+second) {
			return
		}
		if joined, err := readAll(t, first+"---\n# empty\n---\n"+second, yamltext.Kubernetes); err == nil {
			require.Equal(t, append(before, after...), joined)
		}
	})
}

// hasRoundedKey finds a number as a key that kubectl may respell with 32 bits. We keep all its digits.
func hasRoundedKey(value any) bool {
	items, _ := value.([]any)
	entries, _ := value.(*ordered.Map)
	for key, item := range entries.All() {
		if number, err := strconv.ParseFloat(key, 64); err == nil && (strconv.FormatFloat(number, 'g', -1, 32) != key || number == 0) {
			return true
		}
		items = append(items, item)
	}
	return slices.ContainsFunc(items, hasRoundedKey)
}

// What both we and kubectl accept, both must read alike.
func FuzzAgainstKubectl(f *testing.F) {
	for _, seed := range documentSeeds {
		f.Add(seed)
	}
	f.Add("a: {1: b, 2.5: c, no: d}\ne: !!str 1\nf: \"\\x41\\n\"\ng:\n- |+\n  h\n\n- 0o17\n- -.5e3")
	f.Fuzz(func(t *testing.T, text string) {
		// kubectl lets a merge beat the keys before it, and cuts documents apart by itself.
		if !isClean(text) || strings.Contains(text, "<<") || strings.Contains(text, "---") {
			return
		}
		text = "top:\n " + strings.ReplaceAll(text, "\n", "\n ") + "\n"
		ours, err := yamltext.Parse("f", []byte(text), yamltext.Kubernetes)
		if err != nil || hasRoundedKey(ours) {
			return
		}
		var theirs any
		if converted, err := kyaml.YAMLToJSON([]byte(text)); err == nil && kjson.Unmarshal(converted, &theirs) == nil {
			require.Equal(t, theirs, ordered.Plain(ours))
		}
	})
}
