// Package cli holds the commands of cfy-kube, and their output.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/redact"
)

// Exit statuses.
const (
	ExitSuccess = 0
	ExitFailure = 1
	ExitUsage   = 2
	// ExitFound says that drift or status has found something.
	ExitFound = 3
)

// Options are what the process gives to the commands.
type Options struct {
	Version        string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Env is the environment that the plugin starts from.
	Env []string
	// Unsetenv, if set, removes a variable from the process's own environment.
	Unsetenv func(name string) error
	// Executable returns the path of the program whose rpc command is the plugin.
	Executable func() (string, error)
}

// app is the state of one command line.
type app struct {
	Options
	flags    flags
	redactor redact.Redactor
	// taken holds the variables that give inputs and secrets.
	taken variables
}

// failure marks the error of a command that was used rightly. Any other is wrong usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// exitStatus ends a command that has printed all that it has to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is wrong usage that only the command itself can see.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Run runs one command line, given without the program's name, and returns its exit status.
func Run(ctx context.Context, args []string, options Options) int {
	a := &app{Options: options}
	root := a.root()
	root.SetArgs(append([]string{}, args...))
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return ExitSuccess
	}
	if status, said := errors.AsType[exitStatus](err); said {
		return int(status)
	}
	message := a.clean(err.Error())
	// Wrong usage can end the parsing before it reaches --json.
	if a.flags.json || slices.Contains(args, "--json") {
		_ = a.printJSON(map[string]string{"error": message})
	}
	_, _ = fmt.Fprintf(a.Stderr, "error: %s\n", indent(message))
	if reasons := reasonsOf(err); len(reasons) > 0 {
		_, _ = fmt.Fprintf(a.Stderr, "reason: %s\n", indent(a.clean(strings.Join(reasons, ", "))))
	}
	if _, failed := errors.AsType[failure](err); failed {
		return ExitFailure
	}
	_, _ = fmt.Fprintf(a.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	return ExitUsage
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:              "cfy-kube",
		Short:            "Install Cloudify blueprints on Kubernetes, with or without a Cloudify manager",
		Example:          rootExample,
		Version:          a.Version,
		SilenceErrors:    true,
		SilenceUsage:     true,
		PersistentPreRun: func(*cobra.Command, []string) { a.takeVariables() },
		RunE:             func(*cobra.Command, []string) error { return usagef("name a command, such as install") },
	}
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	a.flags.addShared(root)
	root.AddCommand(a.install(), a.apply(), a.plan(), a.update(), a.status(), a.drift(), a.heal(), a.uninstall(),
		a.execute(), a.outputs(), a.capabilities(), a.instances(), a.list(), a.validate(), a.graph(), a.report(), a.doctor(), a.version(), rpc())
	root.AddCommand(a.completion())
	a.flags.addLabels(root)
	groupCommands(root)
	a.addCompletions(root)
	return root
}

// action adapts the body of a command, and classes its error.
func action(run func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		err := run(command.Context(), args)
		if _, misused := errors.AsType[usageError](err); err == nil || misused {
			return err
		}
		return failure{err}
	}
}

// takes checks the number of arguments. Unlike cobra's checks it never repeats
// one: a stray argument is often the second half of an unquoted secret.
func takes(names ...string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) == len(names):
			return nil
		case len(names) == 0:
			return usagef("%s takes no arguments, and got %d", command.Name(), len(args))
		}
		return usagef("%s takes %s, and got %d arguments", command.Name(), strings.Join(names, " "), len(args))
	}
}

func takesOptional(name string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) > 1 || len(args) == 1 && args[0] == "" {
			return usagef("%s takes one %s or none, and got %d arguments or an empty one", command.Name(), name, len(args))
		}
		return nil
	}
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  cfy-kube version --json",
		Args:    takes(),
		RunE: action(func(context.Context, []string) error {
			if a.flags.json {
				return a.printJSON(map[string]string{"version": a.Version})
			}
			return a.printText("cfy-kube " + a.Version + "\n")
		}),
	}
}

// rpc is here for the help. The bare command never reaches this package.
func rpc() *cobra.Command {
	return &cobra.Command{
		Use:     "rpc",
		Short:   "Serve the plugin's operations as JSON-RPC 2.0 on stdin and stdout",
		Example: `  echo '{"jsonrpc":"2.0","id":1,"method":"describe"}' | cfy-kube rpc`,
		RunE:    func(*cobra.Command, []string) error { return usagef("rpc takes no flags or arguments") },
	}
}
