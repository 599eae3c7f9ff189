package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/sandbox"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/programs"
)

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "cfy-kube-sandbox",
		Short:         "A real Kubernetes control plane on loopback. No container runs: the node is simulated.",
		Version:       version,
		SilenceErrors: true,
		// What fails after this point is not wrong usage.
		PersistentPreRun: func(command *cobra.Command, _ []string) { command.SilenceUsage = true },
	}
	root.AddCommand(newUpCommand(), newDownCommand(), newRunCommand(), newSuperviseCommand())
	return root
}

const dirHelp = "the sandbox's folder (default $" + sandbox.DirVariable + ", else one in the user's cache folder)"

func addStartFlags(command *cobra.Command, options *sandbox.Options, dirHelp string) {
	flags := command.Flags()
	flags.StringVar(&options.Dir, "dir", "", dirHelp)
	flags.StringVar(&options.Version, "kubernetes-version", "",
		"the release to run (default: the one on this machine, else "+programs.DefaultVersion+")")
	flags.StringArrayVar(&options.APIServerFlags, "apiserver-flag", nil, "one more flag for kube-apiserver; may be repeated")
}

func resolveDir(dir string) (string, error) {
	if dir == "" {
		dir = os.Getenv(sandbox.DirVariable)
	}
	if dir != "" {
		return filepath.Abs(dir)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("name a folder with --dir: %w", err)
	}
	return filepath.Join(cache, "cfy-kube", "sandbox"), nil
}

func newUpCommand() *cobra.Command {
	var options sandbox.Options
	command := &cobra.Command{
		Use:     "up",
		Short:   "Start a sandbox in the background and print the path of its kubeconfig",
		Example: `  export KUBECONFIG="$(cfy-kube-sandbox up)"`,
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if options.Dir, err = resolveDir(options.Dir); err != nil {
				return err
			}
			options.Progress = command.ErrOrStderr()
			self, err := os.Executable()
			if err != nil {
				return err
			}
			args := []string{"supervise", "--dir=" + options.Dir, "--kubernetes-version=" + options.Version}
			for _, flag := range options.APIServerFlags {
				args = append(args, "--apiserver-flag="+flag)
			}
			started, err := sandbox.Up(command.Context(), options, exec.Command(self, args...))
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(command.OutOrStdout(), started.Kubeconfig())
			return err
		},
	}
	addStartFlags(command, &options, dirHelp)
	return command
}

func newDownCommand() *cobra.Command {
	var dir string
	command := &cobra.Command{
		Use:   "down",
		Short: "Stop the sandbox and delete its data",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			dir, err := resolveDir(dir)
			if err != nil {
				return err
			}
			return sandbox.Down(command.Context(), dir)
		},
	}
	command.Flags().StringVar(&dir, "dir", "", dirHelp)
	return command
}

func newRunCommand() *cobra.Command {
	var options sandbox.Options
	command := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARGUMENT]...",
		Short: "Run a command with a sandbox of its own, and exit with its status",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			child := exec.Command(args[0], args[1:]...)
			if child.Err != nil {
				return child.Err
			}
			child.Stdin, child.Stdout, child.Stderr = command.InOrStdin(), command.OutOrStdout(), command.ErrOrStderr()
			options.Progress = command.ErrOrStderr()
			started, err := sandbox.Start(command.Context(), options)
			if err != nil {
				return err
			}
			child.Env = append(os.Environ(), "KUBECONFIG="+started.Kubeconfig(), sandbox.DirVariable+"="+started.Dir)
			outcome := runChild(command.Context(), child)
			if err := started.Stop(); err != nil {
				command.PrintErrln("cfy-kube-sandbox:", err)
				return errors.Join(outcome, exitStatus(1))
			}
			return outcome
		},
	}
	command.Flags().SetInterspersed(false)
	addStartFlags(command, &options, "the sandbox's folder, where its logs stay (default: a temporary one)")
	return command
}

// newSuperviseCommand is the background half of up.
func newSuperviseCommand() *cobra.Command {
	var options sandbox.Options
	command := &cobra.Command{
		Use:    "supervise",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return sandbox.Supervise(command.Context(), options)
		},
	}
	addStartFlags(command, &options, dirHelp)
	return command
}
