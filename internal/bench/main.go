// Command bench times cfy-kube against kubectl on one sandbox. `make bench` runs it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox"
)

func main() {
	rounds := flag.Int("rounds", 21, "timed runs of each program in each scenario")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *rounds)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, rounds int) (err error) {
	sandboxDir, binDir := os.Getenv(sandbox.DirVariable), os.Getenv("CFY_KUBE_BIN_DIR")
	if sandboxDir == "" || binDir == "" {
		return errors.New(sandbox.DirVariable + " and CFY_KUBE_BIN_DIR must be set; run `make bench`")
	}
	if rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}
	box, err := sandbox.Open(sandboxDir)
	if err != nil {
		return err
	}
	client, err := kube.New(box.Config(), kube.Options{})
	if err != nil {
		return err
	}
	cache, err := os.MkdirTemp("", "cfy-kube-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(cache)) }()
	site := &site{
		client: client, kubeconfig: box.Kubeconfig(), kubectlCache: cache,
		oursPath: filepath.Join(binDir, "cfy-kube"), kubectlPath: box.Programs["kubectl"],
	}
	if err := site.createNamespace(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, site.deleteNamespace(context.WithoutCancel(ctx))) }()

	var results []result
	for _, scenario := range scenarios() {
		result, err := scenario.measure(ctx, site, rounds)
		if err != nil {
			return fmt.Errorf("%s: %w", scenario.name, err)
		}
		results = append(results, result)
	}
	fmt.Printf("Kubernetes %s; medians of %d interleaved rounds, from a process's start to its exit.\n\n", box.Version, rounds)
	return report(os.Stdout, results)
}
