package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

func fileNamed(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestDotenvInEveryEncoding(t *testing.T) {
	t.Parallel()
	const clean = `# a comment
export PIN=0123
  spaced = café au lait  # a remark
hash=#a#b
empty= # nothing
dollars=pa$$word$PIN${PIN}
double="a \"b\"\n$PIN \$ \\ \d # c" # a remark
single='a\n"$PIN"'
key="one

# two"
CFY_KUBE_SECRET_prefixed=a=b`
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, content := range []string{clean, "\ufeff" + clean + "\n\n", strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), string(wide)} {
		for _, name := range []string{".env", ".env.prod", "prod.env", "63"} {
			secrets, err := readSecrets(nil, []string{fileNamed(t, name, content)}, nil)
			require.NoError(t, err)
			require.Equal(t, map[string]string{
				"PIN": "0123", "spaced": "café au lait", "hash": "#a#b", "empty": "", "dollars": "pa$$word$PIN${PIN}",
				"double": "a \"b\"\n$PIN $ \\ \\d # c", "single": `a\n"$PIN"`, "key": "one\n\n# two", "prefixed": "a=b",
			}, secrets.variables)
		}
	}
}

func TestADotenvErrorNamesTheLineAndShowsNothing(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"hunter22", "a: hunter22", "=hunter22", "a hunter22=b", "a='hunter22\nb=c", `a="b"hunter22"`, `a="hunter22\`} {
		path := fileNamed(t, ".env", "first='x\ny'\n"+line)
		_, err := readSecrets(nil, []string{path}, nil)
		require.ErrorContains(t, err, path+":3: ", line)
		require.NotContains(t, err.Error(), "hunter22")
	}
}

func TestTheLaterSecretWinsHoweverItIsSpelled(t *testing.T) {
	t.Parallel()
	environment := variables{"CFY_KUBE_SECRET_a": "environment", "CFY_KUBE_SECRET_db_user": "environment", "TOKEN": "bare"}
	files := []string{write(t, "db-password: yaml\ntoken: yaml\nb: yaml"), fileNamed(t, ".env", "DB_PASSWORD=dotenv\nDB_USER=dotenv")}
	secrets, err := readSecrets(environment, files, []string{"TOKEN"})
	require.NoError(t, err)
	require.Equal(t, givenSecrets{
		named:     map[string]string{"b": "yaml"},
		variables: map[string]string{"a": "environment", "DB_PASSWORD": "dotenv", "DB_USER": "dotenv", "TOKEN": "bare"},
	}, secrets)
	request := runner.Request{Secrets: secrets.named, SecretVariables: secrets.variables}
	require.True(t, request.HasSecret("db-password"))
	require.False(t, request.HasSecret("B"), "a YAML file's names are exact")
	require.False(t, runner.Request{SecretVariables: map[string]string{"KEY": "1", "Key": "2"}}.HasSecret("key"))
}
