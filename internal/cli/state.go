package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/cfy-kube/cfy-kube/internal/runner"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

const (
	stateInFolder  = "folder"
	stateInCluster = "cluster"
)

type stateFlags struct {
	place, namespace string
	given            func(flag string) bool
}

func (f *stateFlags) add(root *cobra.Command) {
	set := root.PersistentFlags()
	set.StringVar(&f.place, "state", stateInFolder, "`place` that holds the deployments: folder or cluster; or set CFY_KUBE_STATE")
	set.StringVar(&f.namespace, "state-namespace", "", "`name` of the namespace for --state cluster (default: the context's); or set CFY_KUBE_STATE_NAMESPACE")
	_ = root.RegisterFlagCompletionFunc("state", cobra.FixedCompletions([]string{stateInFolder, stateInCluster}, cobra.ShellCompDirectiveNoFileComp))
	f.given = set.Changed
}

// stateSetting returns a flag's value, or else its variable's, and the name of the one that gave it.
func (a *app) stateSetting(flag, value string) (setting, origin string) {
	setting, origin = value, "--"+flag
	variable := "CFY_KUBE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
	for _, entry := range a.Env {
		if text, found := strings.CutPrefix(entry, variable+"="); found && !a.flags.state.given(flag) {
			setting, origin = cmp.Or(text, value), variable
		}
	}
	return setting, origin
}

// openStore refuses settings that contradict each other: state in the wrong place looks like none.
func (a *app) openStore(cluster store.Cluster) (store.Store, error) {
	given := a.flags.state.given
	place, origin := a.stateSetting("state", a.flags.state.place)
	namespace, namespaceOrigin := a.stateSetting("state-namespace", a.flags.state.namespace)
	switch {
	case place != stateInFolder && place != stateInCluster:
		return nil, usagef("%s must be folder or cluster; to name a folder, use --state-dir", origin)
	case place == stateInFolder && given("state-namespace"):
		return nil, usagef("--state-namespace is for --state cluster; add that, or leave this out")
	case place == stateInFolder:
		folder, _ := a.stateSetting("state-dir", a.flags.stateDir)
		return store.Folder(folder), nil
	case given("state-dir"):
		return nil, usagef("--state-dir names a folder, but %s says cluster; leave it out, or pass --state folder", origin)
	case (namespace != "" || given("state-namespace")) && len(content.IsDNS1123Label(namespace)) > 0:
		return nil, usagef("%s must be a namespace's name: up to 63 lower-case letters, digits and inner dashes", namespaceOrigin)
	}
	return runner.ClusterState{
		Env: a.Env, Cluster: cluster, Namespace: namespace, Secret: a.redactor.Add,
		Warn: func(message string) { _, _ = fmt.Fprintf(a.Stderr, "warning: %s\n", indent(a.clean(message))) },
	}.Store(), nil
}
