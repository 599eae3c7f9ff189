package yamltext

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// jsonReader turns JSON into nodes. The YAML parser cannot stand in: it refuses
// some tabs, escapes and long keys that JSON allows.
type jsonReader struct {
	decoder *json.Decoder
	text    []byte
	offset  int64
	line    int
}

// jsonDocuments reports false unless all of text is JSON that starts with an
// object or an array.
func jsonDocuments(text []byte) ([]*yaml.Node, bool) {
	if start := bytes.TrimSpace(text); len(start) == 0 || start[0] != '{' && start[0] != '[' {
		return nil, false
	}
	reader := jsonReader{decoder: json.NewDecoder(bytes.NewReader(text)), text: text, line: 1}
	reader.decoder.UseNumber()
	var nodes []*yaml.Node
	for end := int64(len(bytes.TrimRightFunc(text, unicode.IsSpace))); reader.offset < end; {
		node, ok := reader.value(0)
		// CheckEntries does not see values that only spaces divide.
		if !ok || len(nodes) == MaxEntries {
			return nil, false
		}
		nodes = append(nodes, node)
	}
	return nodes, true
}

func (r *jsonReader) token() (json.Token, bool) {
	token, err := r.decoder.Token()
	if err != nil {
		return nil, false
	}
	end := r.decoder.InputOffset()
	r.line += bytes.Count(r.text[r.offset:end], []byte("\n"))
	r.offset = end
	return token, true
}

func (r *jsonReader) value(depth int) (*yaml.Node, bool) {
	token, ok := r.token()
	if !ok || depth > MaxDepth+1 {
		return nil, false
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Tag: "!!null", Value: "null"}
	switch typed := token.(type) {
	case string:
		node.Tag, node.Value, node.Style = "!!str", typed, yaml.DoubleQuotedStyle
	case bool:
		node.Tag, node.Value = "!!bool", strconv.FormatBool(typed)
	case json.Number:
		node.Tag, node.Value = "!!int", typed.String()
		if strings.ContainsAny(node.Value, ".eE") {
			node.Tag, node.Style = "!!float", yaml.TaggedStyle
		}
	case json.Delim:
		node.Kind, node.Tag, node.Value, node.Style = yaml.SequenceNode, "!!seq", "", yaml.FlowStyle
		if typed == '{' {
			node.Kind, node.Tag = yaml.MappingNode, "!!map"
		}
		for r.decoder.More() {
			child, ok := r.value(depth + 1)
			if !ok {
				return nil, false
			}
			node.Content = append(node.Content, child)
		}
		_, ok = r.token()
	}
	return node, ok
}
