package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
)

// addLabels gives --label to the commands that read a blueprint for a deployment.
func (f *flags) addLabels(root *cobra.Command) {
	for _, command := range root.Commands() {
		switch command.Name() {
		case "install", "plan", "update", "doctor":
			command.Flags().StringArrayVar(&f.labels, "label", nil, "`KEY:VALUE` label of the deployment, such as csys-obj-parent:ID; repeatable")
		}
	}
}

func readLabels(pairs []string) (blueprint.Labels, error) {
	labels := blueprint.Labels{}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, ":")
		if value == "" {
			return nil, usagef("--label takes KEY:VALUE, with a colon and a value")
		}
		if err := labels.Add(key, value); err != nil {
			return nil, usagef("--label: %w", err)
		}
	}
	return labels, nil
}
