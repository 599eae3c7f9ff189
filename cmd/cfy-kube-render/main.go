// Command cfy-kube-render is the plugin with Helm, kustomize and git linked in.
// cfy-kube starts it for the operations that need them.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/cfy-kube/cfy-kube/internal/buildinfo"
	"github.com/cfy-kube/cfy-kube/internal/companion"
	"github.com/cfy-kube/cfy-kube/internal/heavy/charts"
	"github.com/cfy-kube/cfy-kube/internal/heavy/git"
	"github.com/cfy-kube/cfy-kube/internal/heavy/helm"
	"github.com/cfy-kube/cfy-kube/internal/heavy/kustomize"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/internal/source"
	"github.com/cfy-kube/cfy-kube/plugin"
)

// version is set by the linker.
var version string

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	version := buildinfo.Version(version)
	switch strings.Join(args, " ") {
	case "rpc":
	case source.Command:
		if err := source.Answer(withTools(context.Background()), os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, "cfy-kube-render source:", err)
			return 1
		}
		return 0
	case "version", "--version":
		fmt.Println("cfy-kube-render", version)
		return 0
	default:
		fmt.Fprintln(os.Stderr, "cfy-kube starts this program for Helm, kustomize and git; keep the two in one folder.\nUsage: cfy-kube-render rpc | version")
		return 2
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := plugin.Serve(withTools(ctx), os.Stdin, os.Stdout, plugin.Options{Version: version}); err != nil {
		fmt.Fprintln(os.Stderr, "cfy-kube-render rpc:", err)
		return 1
	}
	return 0
}

func withTools(ctx context.Context) context.Context {
	ctx = companion.Inside(ctx)
	ctx = companion.Provide(ctx, helm.New())
	ctx = companion.Provide(ctx, git.New())
	ctx = companion.Provide(ctx, kustomize.New(git.New()))
	ctx = companion.Provide[release.ChartServers](ctx, charts.Servers{})
	return ctx
}
