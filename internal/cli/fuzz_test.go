package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

func FuzzDotenv(f *testing.F) {
	for _, seed := range []string{
		"# a comment\nexport PIN=0123\n  spaced = café au lait  # a remark\nhash=#a#b\nempty= # nothing\n",
		`double="a \"b\"\n$PIN \$ \\ \d # c" # a remark`, "single='a\\n'\nkey=\"one\n\n# two\"\nkey=pa$$word=",
		"hunter2", "a: hunter2", "a hunter2=b", "a='hunter2\nb=c", `a="b"hunter2"`, `a="hunter2\`,
	} {
		f.Add(seed)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\r", `\r`)
	f.Fuzz(func(t *testing.T, text string) {
		values, err := parseDotenv("f", "a=\""+quote.Replace(text)+"\"\nb=c")
		require.NoError(t, err)
		require.Equal(t, map[string]any{"a": text, "b": "c"}, ordered.Plain(values), "any text can be a value")

		values, err = parseDotenv("f", text)
		if err != nil {
			var located *yamltext.Error
			require.ErrorAs(t, err, &located)
			require.LessOrEqual(t, located.Line, 1+strings.Count(text, "\n"))
			require.NotContains(t, err.Error(), "hunter2")
			return
		}
		require.Equal(t, values.Len() > 0, isDotenv("pipe", text))
		var written strings.Builder
		for name := range values.All() {
			require.NotEmpty(t, name)
			fmt.Fprintf(&written, "export %s=\"%s\"\n", name, quote.Replace(values.Text(name)))
		}
		for _, variant := range []string{written.String(), "# a remark\n\n" + text + "\n\n"} {
			same, err := parseDotenv("f", variant)
			require.NoError(t, err)
			require.Equal(t, ordered.Plain(values), ordered.Plain(same))
		}
	})
}
