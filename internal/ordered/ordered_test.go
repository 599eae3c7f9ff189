package ordered

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestJSONKeepsOrderAndNumbers(t *testing.T) {
	const text = `{"z":9007199254740993,"a":[1.0,0.5,{"y":null,"b":true}],"huge":123456789012345678901234567890}`
	value, err := Decode([]byte(text))
	require.NoError(t, err)
	encoded, err := Encode(Clone(value))
	require.NoError(t, err)
	require.Equal(t, text, string(encoded)) //nolint:testifylint // the order is the point
}

func TestDecodeMapRefusesWhatIsNoObject(t *testing.T) {
	for _, text := range []string{`[1]`, `"a"`, `{"a":1} x`, `{"a":`, `{"a":1e999}`} {
		_, err := DecodeMap([]byte(text))
		require.Error(t, err, text)
	}
}

func TestDeleteWhileIterating(t *testing.T) {
	m, err := DecodeMap([]byte(`{"a":1,"b":2,"c":3}`))
	require.NoError(t, err)
	for key := range m.All() {
		if key != "c" {
			m.Delete(key)
		}
	}
	require.Equal(t, map[string]any{"c": int64(3)}, Plain(m))
}
