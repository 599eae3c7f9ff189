// Package yamltext is the one reader of YAML and JSON text, for manifests and
// blueprints alike. Its errors give the file and line, and never show a value.
package yamltext

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const byteOrderMark = "\uFEFF"

// Error is a fault in a text. Line counts from 1, and is 0 when unknown.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	switch {
	case e.File == "" && e.Line == 0:
		return e.Message
	case e.File == "":
		return fmt.Sprintf("line %d: %s", e.Line, e.Message)
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

func invalid(name string, line int, format string, args ...any) error {
	return classified(fault.InvalidDefinition, name, line, format, args...)
}

func classified(reason fault.Reason, name string, line int, format string, args ...any) error {
	return &fault.Error{Reason: reason, Err: &Error{File: name, Line: line, Message: fmt.Sprintf(format, args...)}}
}

// Text returns data as UTF-8, with LF line ends and no byte order marks. The
// result may share memory with data.
func Text(data []byte) ([]byte, error) { return namedText("", data) }

func namedText(name string, data []byte) ([]byte, error) {
	if endianness, order := utf16Order(data); order != nil {
		decoded, err := unicode.UTF16(endianness, unicode.IgnoreBOM).NewDecoder().Bytes(data)
		// The decoder replaces what it cannot read, so count the replacements.
		if err != nil || len(data)%2 != 0 || bytes.Count(decoded, []byte("\uFFFD")) != countUnits(data, order, utf8.RuneError) {
			before, _, _ := bytes.Cut(decoded, []byte("\uFFFD"))
			return nil, invalid(name, lineAfter(before), "the text is not valid UTF-16; save it as UTF-8")
		}
		data = decoded
	}
	if !utf8.Valid(data) {
		line := 0
		for text := range bytes.Lines(data) {
			if line++; !utf8.Valid(text) {
				break
			}
		}
		return nil, invalid(name, line, "the text is not valid UTF-8; save it as UTF-8")
	}
	data = bytes.TrimLeft(data, byteOrderMark)
	data = replace(data, "\r\n", "\n")
	// Joining files leaves a mark at the start of a line.
	return replace(data, "\n"+byteOrderMark, "\n"), nil
}

// utf16Order recognises UTF-16 by its mark, or else by a first character that
// is ASCII. The order is nil for any other text.
func utf16Order(data []byte) (unicode.Endianness, binary.ByteOrder) {
	switch {
	case len(data) < 2:
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, binary.LittleEndian
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, binary.BigEndian
	}
	return unicode.BigEndian, nil
}

func countUnits(data []byte, order binary.ByteOrder, unit uint16) int {
	count := 0
	for ; len(data) >= 2; data = data[2:] {
		if order.Uint16(data) == unit {
			count++
		}
	}
	return count
}

// replace copies only when there is something to replace.
func replace(data []byte, from, to string) []byte {
	if !bytes.Contains(data, []byte(from)) {
		return data
	}
	return bytes.ReplaceAll(data, []byte(from), []byte(to))
}

func lineAfter(prefix []byte) int { return 1 + bytes.Count(prefix, []byte("\n")) }
