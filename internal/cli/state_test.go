package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestStateSettingsAreCheckedAndFlagsBeatVariables(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		env, flags string
		status     int
		want       string
	}{
		{"", "--state clutser", ExitUsage, "--state must be folder or cluster"},
		{"", "--state=", ExitUsage, "--state must be folder or cluster"},
		{"CFY_KUBE_STATE=s3", "", ExitUsage, "CFY_KUBE_STATE must be"},
		{"", "--state cluster --state-dir here", ExitUsage, "but --state says cluster"},
		{"CFY_KUBE_STATE=cluster", "--state-dir here", ExitUsage, "but CFY_KUBE_STATE says cluster"},
		{"", "--state-namespace ci", ExitUsage, "is for --state cluster"},
		{"", "--state cluster --state-namespace=", ExitUsage, "--state-namespace must be"},
		{"CFY_KUBE_STATE_NAMESPACE=a/b", "--state cluster", ExitUsage, "CFY_KUBE_STATE_NAMESPACE must be"},
		{"CFY_KUBE_STATE=cluster", "", ExitFailure, "state's cluster: no kubeconfig was found; pass --kubeconfig"},
		{"CFY_KUBE_STATE=cluster", "--state folder", ExitFailure, `"shop" in .cfy-kube`},
		{"CFY_KUBE_STATE_DIR=there", "", ExitFailure, `"shop" in there`},
	} {
		var output strings.Builder
		status := Run(t.Context(), strings.Fields("instances -d shop "+c.flags),
			Options{Stdout: &output, Stderr: &output, Env: strings.Fields(c.env), Executable: os.Executable})
		require.Contains(t, output.String(), c.want)
		require.Equal(t, c.status, status, c)
	}
}
