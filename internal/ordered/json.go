package ordered

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Decode reads one JSON value. The last of two equal keys wins.
func Decode(data []byte) (any, error) {
	// Checking first bounds the nesting and refuses trailing text.
	if !json.Valid(data) {
		return nil, json.Unmarshal(data, new(json.RawMessage))
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decodeValue(decoder)
}

// DecodeMap reads a JSON object. No text at all, and null, give an empty map.
func DecodeMap(data []byte) (*Map, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return NewMap(), nil
	}
	value, err := Decode(data)
	if err != nil {
		return nil, err
	}
	switch typed := value.(type) {
	case nil:
		return NewMap(), nil
	case *Map:
		return typed, nil
	}
	return nil, fmt.Errorf("expected a map, found %s", Describe(value))
}

func decodeValue(decoder *json.Decoder) (any, error) {
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token {
	case json.Delim('{'):
		return decodeObject(decoder)
	case json.Delim('['):
		return decodeArray(decoder)
	}
	if number, ok := token.(json.Number); ok {
		return decodeNumber(number)
	}
	return token, nil
}

func decodeObject(decoder *json.Decoder) (any, error) {
	object := NewMap()
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		value, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		object.Set(key, value)
	}
	_, err := decoder.Token()
	return object, err
}

func decodeArray(decoder *json.Decoder) (any, error) {
	list := []any{}
	for decoder.More() {
		value, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		list = append(list, value)
	}
	_, err := decoder.Token()
	return list, err
}

func decodeNumber(number json.Number) (any, error) {
	if strings.ContainsAny(number.String(), ".eE") {
		decimal, err := number.Float64()
		if err != nil {
			return nil, errors.New("a number is too large")
		}
		return decimal, nil
	}
	if integer, err := number.Int64(); err == nil {
		return integer, nil
	}
	return number, nil
}

// Encode writes a value as JSON. A whole float keeps its ".0", so that it is
// read back as a float.
func Encode(value any) ([]byte, error) {
	return appendValue(nil, value)
}

// MarshalJSON writes the map in order.
func (m *Map) MarshalJSON() ([]byte, error) { return Encode(m) }

// UnmarshalJSON replaces the map's content.
func (m *Map) UnmarshalJSON(data []byte) error {
	decoded, err := DecodeMap(data)
	if err == nil {
		*m = *decoded
	}
	return err
}

func appendValue(out []byte, value any) ([]byte, error) {
	var err error
	switch typed := value.(type) {
	case *Map:
		out = append(out, '{')
		for i, key := range typed.Keys() {
			if i > 0 {
				out = append(out, ',')
			}
			if out, err = appendValue(out, key); err != nil {
				return nil, err
			}
			if out, err = appendValue(append(out, ':'), typed.Get(key)); err != nil {
				return nil, err
			}
		}
		return append(out, '}'), nil
	case []any:
		out = append(out, '[')
		for i, item := range typed {
			if i > 0 {
				out = append(out, ',')
			}
			if out, err = appendValue(out, item); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case int64:
		return strconv.AppendInt(out, typed, 10), nil
	}
	encoded, err := json.Marshal(value)
	if _, isFloat := value.(float64); isFloat && !bytes.ContainsAny(encoded, ".e") {
		encoded = append(encoded, ".0"...)
	}
	return append(out, encoded...), err
}
