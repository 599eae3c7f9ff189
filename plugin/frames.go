package plugin

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"time"
)

const (
	// maxMessageSize bounds one request, or one answer to a callback.
	maxMessageSize = 256 << 20
	// continuationWait is how long an unfinished value waits for its next line.
	// A host that sent one truncated line gets its error after this.
	continuationWait = time.Second
)

// frame is the text of one message, which need not be valid JSON.
type frame struct {
	text     []byte
	tooLarge bool
}

// readFrames emits each message of the input. A message is one line, unless that
// line is the valid beginning of a JSON value, as in pretty-printed text.
func readFrames(in io.Reader, limit int, emit func(frame)) error {
	lines := make(chan line)
	var err error
	go func() {
		defer close(lines)
		err = readLines(in, limit, lines)
	}()
	f := framer{limit: limit, emit: emit}
	for {
		var patience <-chan time.Time
		if f.depth > 0 {
			patience = time.After(continuationWait)
		}
		select {
		case next, more := <-lines:
			if !more {
				f.flush()
				return err
			}
			f.add(next)
		case <-patience:
			f.flush()
		}
	}
}

// framer joins the lines of a value that spans several.
type framer struct {
	limit int
	emit  func(frame)

	text    []byte
	depth   int  // brackets still open
	refused bool // the value has passed the limit, and its rest is skipped
}

func (f *framer) add(next line) {
	if f.depth > 0 && isWholeMessage(next.text) {
		f.flush() // A truncated request must not swallow the one after it.
	}
	if f.depth == 0 && !next.tooLong && !isUnfinished(next.text) {
		f.emit(frame{text: next.text})
		return
	}
	if !f.refused && (next.tooLong || len(f.text)+len(next.text) > f.limit) {
		f.text, f.refused = nil, true
		f.emit(frame{tooLarge: true})
	}
	if !f.refused {
		f.text = append(append(f.text, next.text...), '\n')
	}
	if f.depth += openedBrackets(next.text); f.depth <= 0 {
		f.flush()
	}
}

func (f *framer) flush() {
	if len(f.text) > 0 {
		f.emit(frame{text: f.text})
	}
	f.text, f.depth, f.refused = nil, 0, false
}

// isUnfinished reports whether text is an object or list that more lines could complete.
func isUnfinished(text []byte) bool {
	if openedBrackets(text) <= 0 {
		return false
	}
	// The newline rules out a line that ends inside a string.
	decoder := json.NewDecoder(io.MultiReader(bytes.NewReader(text), bytes.NewReader([]byte{'\n'})))
	return errors.Is(decoder.Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

func isWholeMessage(text []byte) bool {
	var envelope struct {
		Version *string `json:"jsonrpc"`
	}
	return bytes.HasPrefix(text, []byte("{")) && json.Unmarshal(text, &envelope) == nil && envelope.Version != nil
}

// openedBrackets counts the brackets that a line opens, less those that it closes.
func openedBrackets(text []byte) int {
	depth, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth
}
