package cli

import (
	"context"

	"github.com/spf13/cobra"
)

func (a *app) capabilities() *cobra.Command {
	return a.flags.addDeployment(&cobra.Command{
		Use:     "capabilities -d ID",
		Short:   "Print what a deployment offers to others through get_capability",
		Example: "  cfy-kube capabilities -d platform --json",
		Args:    takes(),
		RunE: action(func(ctx context.Context, _ []string) error {
			host, request, err := a.prepare()
			if err != nil {
				return err
			}
			capabilities, err := host.Capabilities(ctx, request)
			if err != nil {
				return err
			}
			if a.flags.json {
				return a.printJSON(capabilities)
			}
			return a.printOutputs(capabilities, "")
		}),
	})
}
