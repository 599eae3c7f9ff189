package yamltext

import (
	"bytes"
	"errors"
	"io"
	"sort"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// maxSearchedBytes bounds the text that is parsed again to locate an error.
const maxSearchedBytes = 512 << 10

// Documents returns the content node of each document that is not empty or
// null. Each of several concatenated JSON values is a document.
func Documents(name string, data []byte) ([]*yaml.Node, error) {
	text, err := namedText(name, data)
	if err != nil {
		return nil, err
	}
	if err := CheckEntries(name, text); err != nil {
		return nil, err
	}
	nodes, isJSON := jsonDocuments(text)
	if !isJSON {
		if nodes, err = yamlDocuments(text); err != nil {
			return nil, syntaxError(name, text, err)
		}
		markBareTags(text, nodes)
	}
	var documents []*yaml.Node
	limits := meter{name: name}
	for _, node := range nodes {
		if err := limits.document(node); err != nil {
			return nil, err
		}
		if node.Kind != yaml.ScalarNode || node.Tag != "!!null" {
			documents = append(documents, node)
		}
	}
	return documents, nil
}

// Parse returns the value of a text that holds one document, or nil if it holds none.
func Parse(name string, data []byte, dialect Dialect) (any, error) {
	documents, err := Documents(name, data)
	if err != nil || len(documents) == 0 {
		return nil, err
	}
	if len(documents) > 1 {
		return nil, invalid(name, documents[1].Line, "a second document starts here, but only one is allowed")
	}
	return Value(name, documents[0], dialect)
}

func yamlDocuments(text []byte) (nodes []*yaml.Node, err error) {
	defer func() {
		// The library panics on a few malformed inputs.
		if recover() != nil {
			nodes, err = nil, errors.New("the text is malformed")
		}
	}()
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes, nil
		} else if err != nil {
			return nil, err
		}
		nodes = append(nodes, document.Content...)
	}
}

func syntaxError(name string, text []byte, cause error) error {
	problem, line := strings.TrimPrefix(cause.Error(), "yaml: "), 0
	if rest, ok := strings.CutPrefix(problem, "line "); ok {
		var number string
		number, problem, _ = strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
	}
	if strings.HasPrefix(problem, "exceeded max depth") {
		return tooDeep(name, max(line, 1))
	}
	if len(text) <= maxSearchedBytes {
		line = firstFailingLine(text, cause)
	}
	switch {
	case strings.HasPrefix(problem, "unknown anchor"):
		// The library's message quotes the word, which may be a password.
		problem = "an alias has no anchor; quote a value that starts with *"
	case strings.Contains(problem, "<document start>"):
		problem = "text follows the end of a document; start the next one with ---"
	case strings.Contains(problem, "cannot start any token"):
		problem += "; indent with spaces, and quote a value that starts with @, ` or %"
	}
	return invalid(name, line, "invalid YAML or JSON: %s", problem)
}

// firstFailingLine finds the shortest run of lines that fails as the whole text
// does. The library names no line, or the start of the enclosing block.
func firstFailingLine(text []byte, cause error) int {
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		_, err := yamlDocuments(text[:ends[i]])
		return err != nil && err.Error() == cause.Error()
	})
}
