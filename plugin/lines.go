package plugin

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
)

// line is one line of input, or the news that one is longer than the limit.
type line struct {
	text    []byte
	tooLong bool
}

// readLines sends each line that is not blank, until the input ends. A line
// past the limit is reported at once, and the rest of it is skipped.
func readLines(in io.Reader, limit int, lines chan<- line) error {
	reader := asUTF8(in)
	var text []byte
	skipping := false
	for {
		piece, err := reader.ReadSlice('\n')
		switch {
		case skipping:
		case len(text)+len(bytes.TrimRight(piece, "\r\n")) > limit:
			text, skipping = nil, true
			lines <- line{tooLong: true}
		default:
			text = append(text, piece...)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		// Any line may start with a byte order mark, after `cat a.json b.json`.
		text = bytes.TrimPrefix(text, []byte("\uFEFF"))
		if text = bytes.TrimRight(text, " \t\r\n"); len(text) > 0 {
			lines <- line{text: text}
		}
		text, skipping = nil, false
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// asUTF8 converts UTF-16, which Windows tools write. It waits for a second byte
// only after one that cannot be a whole line, lest it hang a host.
func asUTF8(in io.Reader) *bufio.Reader {
	reader := bufio.NewReaderSize(in, 64<<10)
	first, err := reader.Peek(1)
	switch {
	case err != nil:
		return bufio.NewReader(failedReader{err})
	case first[0] == 0xFE || first[0] == 0xFF:
		if mark, _ := reader.Peek(2); string(mark) == "\xFF\xFE" || string(mark) == "\xFE\xFF" {
			return bufio.NewReader(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(reader))
		}
	}
	return reader
}

// failedReader repeats an error that Peek has consumed.
type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }
