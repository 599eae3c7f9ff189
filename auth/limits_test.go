package auth_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

func TestLimitsOfCredentials(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	padded := func(text string, size int) string { return text + strings.Repeat("\n", size-len(text)) }
	limittest.BothSides(t, "Size of a credentials file", func(size int) error {
		token := filepath.Join(writeFiles(t, map[string]string{"token": padded(secret, size)}), "token")
		_, err := (&world{}).resolve(object{"file_content": kubeconfig("server: 'https://cluster.invalid'", "tokenFile: "+token)}, nil)
		return err
	})
	limittest.BothSides(t, "Size of a credentials file", func(size int) error {
		text := kubeconfig("server: 'https://cluster.invalid'", "token: "+secret) + "\n#"
		_, err := (&world{}).resolve(object{"file_content": text + strings.Repeat("x", size-len(text))}, nil)
		return err
	})
	cluster := sandboxtest.Shared(t)
	limittest.BothSides(t, "Output of an exec plugin", func(size int) error {
		dir := writeFiles(t, map[string]string{"reply": padded(execReply("v1", object{"token": cluster.Config.BearerToken}), size)})
		return groups(t, &world{}, object{"file_content": kubeconfig(trustedCluster(cluster), shellUser(dir, `cat "$0/reply"`))})
	})
}
