package yamltext

import "github.com/cfy-kube/cfy-kube/internal/fault"

// MaxEntries bounds the keys, items and documents of one text. The parser spends
// hundreds of bytes on each, so the limit on a file's size is not enough.
const MaxEntries = 2_000_000

// CheckEntries enforces MaxEntries without parsing. It counts the signs that can
// start an entry, those inside strings and comments too.
func CheckEntries(name string, text []byte) error {
	if len(text) <= MaxEntries {
		return nil
	}
	entries := 0
	for i, sign := range text {
		switch sign {
		case ',', '[', '{':
			entries++
		case ':', '-', '?':
			// Three of YAML's line breaks lie outside ASCII.
			if i+1 == len(text) || text[i+1] <= ' ' || text[i+1] > '~' {
				entries++
			}
		}
	}
	if entries > MaxEntries {
		return fault.Permanent(fault.LimitExceeded, "%s holds more than the limit of %d keys and items; split it", name, MaxEntries)
	}
	return nil
}
