// Command cfy-kube is the Cloudify Kubernetes plugin, and a runner for blueprints that use it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/cfy-kube/cfy-kube/internal/cli"
	"github.com/cfy-kube/cfy-kube/plugin"
)

// version is set by the linker.
var version = "dev"

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	// Every operation pays for start-up, so this comes before the commands are built.
	if slices.Equal(args, []string{"rpc"}) {
		if err := plugin.Serve(ctx, os.Stdin, os.Stdout, plugin.Options{Version: version, Getenv: os.Getenv}); err != nil {
			fmt.Fprintln(os.Stderr, "cfy-kube rpc:", err)
			return cli.ExitFailure
		}
		return cli.ExitSuccess
	}

	context.AfterFunc(ctx, stop) // A second Ctrl-C then ends the process at once.
	return cli.Run(ctx, args, cli.Options{
		Version: version, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Env: os.Environ(), Unsetenv: os.Unsetenv, Executable: os.Executable,
	})
}
