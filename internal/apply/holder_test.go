package apply

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
)

func TestReleasedMarksNeverChange(t *testing.T) {
	holder := NewHolder("", "shop", "web_a1b2c3")
	require.Equal(t, "cfy-kube.io/59c20e21d1a0-d528ddcda473", holder.mark())
	require.Equal(t, "cfy-kube/59c20e21d1a0-d528ddcda473", holder.manager())
	require.Equal(t, "shop.web_a1b2c3", holder.String())
}

func TestAnyNamesMakeALegalAndDistinctMark(t *testing.T) {
	long := strings.Repeat("x", 300)
	marks := map[string]bool{}
	names := [][3]string{{"", "a", "bc"}, {"", "ab", "c"}, {"a", "b", "c"}, {"", long, "i"}, {"", "d", long}, {"", long, long}, {"", "Zürich /", "_"}, {"", "東京", "-"}}
	for _, parts := range names {
		holder := NewHolder(parts[0], parts[1], parts[2])
		require.Empty(t, validation.IsQualifiedName(holder.mark()))
		require.Empty(t, validation.IsValidLabelValue(holder.name))
		marks[holder.mark()] = true
	}
	require.Len(t, marks, len(names))
}
