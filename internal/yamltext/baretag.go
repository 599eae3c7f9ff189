package yamltext

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// bareTag makes kubectl read a scalar as a string: `! 80` is "80".
const bareTag = "!"

// markBareTags puts back that tag, which the library drops.
func markBareTags(text []byte, nodes []*yaml.Node) {
	if bytes.Contains(text, []byte("! ")) || bytes.Contains(text, []byte("!\n")) || bytes.Contains(text, []byte("!\t")) || bytes.HasSuffix(text, []byte("!")) {
		(&cursor{rest: text, line: 1, column: 1}).mark(nodes)
	}
}

// cursor only moves forward, as nodes come in the order of the text.
type cursor struct {
	rest         []byte
	line, column int
	// marked is the last node that was given the tag.
	marked *yaml.Node
}

func (c *cursor) mark(nodes []*yaml.Node) {
	for _, node := range nodes {
		// A value that is left out has the position of what follows it, tag and all.
		if last := c.marked; last != nil && last.Line == node.Line && last.Column == node.Column {
			last.Tag, last.Style = "!!null", 0
		}
		if node.Kind == yaml.ScalarNode && node.Style == 0 && !isMergeKey(node) {
			c.moveTo(node)
			start := c.rest
			if node.Anchor != "" {
				start = bytes.TrimLeft(bytes.TrimPrefix(start, []byte("&"+node.Anchor)), " \t")
			}
			if bytes.HasPrefix(start, []byte(bareTag)) {
				node.Tag, node.Style, c.marked = bareTag, yaml.TaggedStyle, node
			}
		}
		c.mark(node.Content)
	}
}

func (c *cursor) moveTo(node *yaml.Node) {
	for len(c.rest) > 0 && (c.line < node.Line || c.line == node.Line && c.column < node.Column) {
		char, size := utf8.DecodeRune(c.rest)
		c.rest, c.column = c.rest[size:], c.column+1
		if strings.ContainsRune("\n\u0085\u2028\u2029", char) || char == '\r' && !bytes.HasPrefix(c.rest, []byte("\n")) {
			c.line, c.column = c.line+1, 1
		}
	}
}
