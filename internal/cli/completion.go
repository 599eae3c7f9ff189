package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

func (a *app) completion() *cobra.Command {
	command := &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the completion script for bash, zsh, fish or powershell",
		Example: "  source <(cfy-kube completion bash)\n" +
			"  cfy-kube completion zsh > \"${fpath[1]}/_cfy-kube\"\n" +
			"  cfy-kube completion fish > ~/.config/fish/completions/cfy-kube.fish",
		Args:      takes("SHELL"),
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
	}
	command.RunE = action(func(_ context.Context, args []string) (err error) {
		var script strings.Builder
		switch root := command.Root(); args[0] {
		case "bash":
			err = root.GenBashCompletionV2(&script, true)
		case "zsh":
			err = root.GenZshCompletion(&script)
		case "fish":
			err = root.GenFishCompletion(&script, true)
		case "powershell":
			err = root.GenPowerShellCompletionWithDesc(&script)
		default:
			err = usagef("there is no completion for %q; there is for %s", args[0], strings.Join(command.ValidArgs, ", "))
		}
		if err != nil {
			return err
		}
		if a.flags.json {
			return a.printJSON(map[string]string{"shell": args[0], "script": script.String()})
		}
		return a.printText(script.String())
	})
	return command
}

// addCompletions says what each argument and flag takes. Those left out take any file.
func (a *app) addCompletions(root *cobra.Command) {
	_ = root.MarkPersistentFlagDirname("state-dir")
	words := func(words ...string) completer {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
	}
	byFlag := map[string]completer{
		"deployment": a.completeDeployments, "state-namespace": words(), "parameters": completeParameters,
		"context": words(), "timeout": words(), "parallel": words(), "secret": words(), "namespace": words(), "var": words(),
		"template-engine": words("jinja", "pongo2", "none"),
	}
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		for name, complete := range byFlag {
			if command.LocalFlags().Lookup(name) != nil {
				_ = command.RegisterFlagCompletionFunc(name, complete)
			}
		}
		switch {
		case command == root, command.ValidArgs != nil:
		case strings.Contains(command.Use, "BLUEPRINT"):
			command.ValidArgsFunction = cobra.FixedCompletions([]string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt)
		default:
			command.ValidArgsFunction = words()
		}
	}
}

type completer = func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective)

// completeDeployments never asks a cluster: a key press must not start a login.
func (a *app) completeDeployments(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	var ids []string
	if place, _ := a.stateSetting("state", a.flags.state.place); place == stateInFolder {
		if kept, err := a.openStore(store.Cluster{}); err == nil {
			ids, _ = kept.List(command.Context())
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool {
		// Bash expands the words that it is offered.
		return !strings.HasPrefix(id, typed) || !isName(id)
	}), cobra.ShellCompDirectiveNoFileComp
}
