package git

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// objectOverhead is about what an object costs in memory beyond its content.
const objectOverhead = 512

// meter bounds what a server sends, and keeps the first fault of the
// connection, which go-git would report as bad data.
type meter struct {
	limit, used int64
	err         error
}

type meteredReader struct {
	io.ReadCloser
	meter *meter
}

func (r meteredReader) Read(buffer []byte) (int, error) {
	m := r.meter
	if m.err != nil {
		return 0, m.err
	}
	count, err := r.ReadCloser.Read(buffer)
	if m.used += int64(count); m.used > m.limit {
		m.err = fault.Permanent(fault.LimitExceeded, "the download is larger than the limit of %d MiB; name a branch or tag, or use a smaller repository", m.limit>>20)
		// A buffered reader that has all it wants never looks at the error.
		return 0, m.err
	}
	if err != nil && !errors.Is(err, io.EOF) {
		m.err = errNetwork(err)
	}
	return count, cmp.Or(m.err, err)
}

// checkUnpackedSize adds up the sizes that a pack declares, before memory is spent on them.
func (c client) checkUnpackedSize(ctx context.Context, pack []byte) error {
	scanner := packfile.NewScanner(bytes.NewReader(pack))
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	left := c.maxUnpacked
	tooLarge := fault.Permanent(fault.LimitExceeded, "unpacked, it is larger than the limit of %d MiB; name a branch or tag, or use a smaller repository", c.maxUnpacked>>20)
	for range count {
		header, err := scanner.NextObjectHeader()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if left -= objectOverhead; header.Length < 0 || header.Length > left {
			return tooLarge
		}
		left -= header.Length
		var start head
		if _, _, err := scanner.NextObject(&start); err != nil {
			return err
		}
		if header.Type.IsDelta() {
			// A delta starts with the sizes of its base and of its result.
			_, width := binary.Uvarint(start)
			size, read := binary.Uvarint(start[max(width, 0):])
			if width <= 0 || read <= 0 || size > uint64(left) {
				return tooLarge
			}
			left -= int64(size)
		}
	}
	return nil
}

// head keeps the first bytes that are written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), 2*binary.MaxVarintLen64-len(*h))]...)
	return len(data), nil
}
