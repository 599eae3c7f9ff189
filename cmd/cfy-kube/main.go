// Command cfy-kube is the Cloudify Kubernetes plugin, and a runner for blueprints that use it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/buildinfo"
	"github.com/cfy-kube/cfy-kube/internal/cli"
	"github.com/cfy-kube/cfy-kube/plugin"
)

// version is set by the linker.
var version string

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	version := buildinfo.Version(version)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)

	// Every operation pays for start-up, so this comes before the commands are built.
	if slices.Equal(args, []string{"rpc"}) {
		paceCollector()
		if err := plugin.Serve(ctx, os.Stdin, os.Stdout, plugin.Options{Version: version, Getenv: os.Getenv}); err != nil {
			fmt.Fprintln(os.Stderr, "cfy-kube rpc:", err)
			return cli.ExitFailure
		}
		return cli.ExitSuccess
	}

	// A second Ctrl-C ends the process, but not one so soon that it is the same:
	// timeout(1) signals the process, and then its group.
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return cli.Run(ctx, args, cli.Options{
		Version: version, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Env: os.Environ(), Unsetenv: os.Unsetenv, Executable: os.Executable,
	})
}
