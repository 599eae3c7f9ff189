package cli

import (
	"slices"

	"github.com/spf13/cobra"
)

const rootExample = `  cfy-kube validate shop/
  cfy-kube install shop/ -i replicas=2 --secrets-file .env
  cfy-kube apply -f manifests/ -d web
  cfy-kube status -d shop`

// groupCommands sorts the commands under headings, for --help.
func groupCommands(root *cobra.Command) {
	const other = "Other commands:"
	for _, group := range []struct {
		title    string
		commands []string
	}{
		{"Check before you deploy:", []string{"validate", "doctor", "plan"}},
		{"Change a cluster:", []string{"install", "apply", "update", "heal", "execute", "uninstall"}},
		{"Look at a deployment:", []string{"list", "status", "drift", "outputs", "capabilities", "instances", "graph", "report"}},
		{other, []string{"completion", "version", "rpc"}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range root.Commands() {
			if slices.Contains(group.commands, command.Name()) {
				command.GroupID = group.title
			}
		}
	}
	root.SetHelpCommandGroupID(other)
}
