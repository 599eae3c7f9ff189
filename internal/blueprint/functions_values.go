package blueprint

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
)

// The functions here compute on their arguments alone. An argument may be a
// secret, so no error quotes one.

func (e *evaluator) concat(argument any) (any, error) {
	parts, isList := argument.([]any)
	switch {
	case !isList:
		return nil, fmt.Errorf("concat takes a list, not %s", ordered.Describe(argument))
	case holdsUnknown(argument):
		return unknown{}, nil
	}
	var joined strings.Builder
	for _, part := range parts {
		text := pythonText(part)
		if err := e.spend(len(text)); err != nil {
			return nil, err
		}
		joined.WriteString(text)
	}
	return joined.String(), nil
}

// merge is shallow, and the last map wins.
func merge(argument any) (any, error) {
	parts, isList := argument.([]any)
	if !isList {
		return nil, fmt.Errorf("merge takes a list of maps, not %s", ordered.Describe(argument))
	}
	merged, known := ordered.NewMap(), true
	for index, part := range parts {
		switch typed := part.(type) {
		case unknown:
			known = false
		case *ordered.Map:
			for key, value := range typed.All() {
				merged.Set(key, value)
			}
		default:
			return nil, fmt.Errorf("merge takes a list of maps, and item %d is %s", index+1, ordered.Describe(part))
		}
	}
	if !known {
		return unknown{}, nil
	}
	return merged, nil
}

// textArguments are those of a string_ function: texts, and perhaps a number.
type textArguments struct {
	texts  []string
	number *int64
}

// readTexts returns nil, and no error, where a rehearsal cannot know an argument.
func readTexts(argument any, count int, takesNumber bool, usage string) (*textArguments, error) {
	parts, _ := argument.([]any)
	if len(parts) != count && (!takesNumber || len(parts) != count+1) {
		return nil, errors.New(usage)
	}
	read := &textArguments{}
	for index, part := range parts {
		text, isText := part.(string)
		number, isNumber := part.(int64)
		switch _, later := part.(unknown); {
		case later, index == count && part == nil:
		case index < count && isText:
			read.texts = append(read.texts, text)
		case index == count && isNumber:
			read.number = &number
		default:
			return nil, fmt.Errorf("%s, and item %d is %s", usage, index+1, ordered.Describe(part))
		}
	}
	if holdsUnknown(argument) {
		return nil, nil
	}
	return read, nil
}

// stringFind counts characters, as Python does, and not bytes.
func stringFind(argument any) (any, error) {
	read, err := readTexts(argument, 2, false, "string_find takes [text, text to find]")
	if read == nil {
		return unknown{}, err
	}
	before, _, found := strings.Cut(read.texts[0], read.texts[1])
	if !found {
		return int64(-1), nil
	}
	return int64(utf8.RuneCountInString(before)), nil
}

func (e *evaluator) stringReplace(argument any) (any, error) {
	read, err := readTexts(argument, 3, true, "string_replace takes [text, old text, new text] and perhaps a count")
	if read == nil {
		return unknown{}, err
	}
	text, old, replacement := read.texts[0], read.texts[1], read.texts[2]
	count := int64(strings.Count(text, old))
	if read.number != nil && *read.number >= 0 {
		count = min(count, *read.number)
	}
	if err := e.spend(int(min(count*int64(len(replacement)), maxEvaluated))); err != nil {
		return nil, err
	}
	return strings.Replace(text, old, replacement, int(count)), nil
}

func (e *evaluator) stringSplit(argument any) (any, error) {
	read, err := readTexts(argument, 2, true, "string_split takes [text, separator] and perhaps an index")
	if read == nil {
		return unknown{}, err
	}
	if read.texts[1] == "" {
		return nil, errors.New("string_split needs a separator that is not empty")
	}
	var pieces []any
	for piece := range strings.SplitSeq(read.texts[0], read.texts[1]) {
		if err := e.spend(0); err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
	}
	if read.number == nil {
		return pieces, nil
	}
	piece, found := step(pieces, *read.number)
	if !found {
		return nil, fmt.Errorf("string_split gives %d pieces, so its index is out of range", len(pieces))
	}
	return piece, nil
}

func changeCase(name string, argument any) (any, error) {
	text, isText := argument.(string)
	switch {
	case !isText:
		return nil, fmt.Errorf("%s takes one text, not %s", name, ordered.Describe(argument))
	case name == "string_lower":
		return strings.ToLower(text), nil
	}
	return strings.ToUpper(strings.ReplaceAll(text, "ß", "SS")), nil
}
