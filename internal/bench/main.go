// Command bench times cfy-kube against kubectl on one sandbox. `make bench` runs it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/sandbox"
)

const direct, remote = "direct", "remote"

type options struct {
	scenarios, routes []string
	rounds            int
}

func main() {
	var names []string
	for _, scenario := range scenarios() {
		names = append(names, scenario.name)
	}
	chosen := options{scenarios: names, routes: []string{direct, remote}}
	listFlag(&chosen.scenarios, "scenarios")
	listFlag(&chosen.routes, "routes")
	flag.IntVar(&chosen.rounds, "rounds", 0, "timed rounds of each scenario (default: the scenario's own)")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, chosen)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// listFlag lets a flag narrow a list.
func listFlag(list *[]string, name string) {
	all := *list
	flag.Func(name, "any of "+strings.Join(all, ",")+" (default: all)", func(text string) error {
		*list = strings.Split(text, ",")
		for _, item := range *list {
			if !slices.Contains(all, item) {
				return fmt.Errorf("%q is not one of %s", item, strings.Join(all, ", "))
			}
		}
		return nil
	})
}

func run(ctx context.Context, chosen options) (err error) {
	began := time.Now()
	sandboxDir, binDir := os.Getenv(sandbox.DirVariable), os.Getenv("CFY_KUBE_BIN_DIR")
	if sandboxDir == "" || binDir == "" {
		return errors.New(sandbox.DirVariable + " and CFY_KUBE_BIN_DIR must be set; run `make bench`")
	}
	if chosen.rounds < 0 {
		return errors.New("-rounds must be at least 1")
	}
	box, err := sandbox.Open(sandboxDir)
	if err != nil {
		return err
	}
	site := &site{}
	defer func() { err = errors.Join(err, site.close(context.WithoutCancel(ctx))) }()
	if err := site.open(ctx, box, binDir); err != nil {
		return err
	}
	var results []result
	for _, scenario := range scenarios() {
		for _, route := range chosen.routes {
			if !slices.Contains(chosen.scenarios, scenario.name) {
				continue
			}
			rounds := cmp.Or(chosen.rounds, scenario.rounds[route])
			fmt.Fprintf(os.Stderr, "%s, %s: %d rounds\n", scenario.name, route, rounds)
			measured, err := scenario.measure(ctx, site, route, rounds)
			if err != nil {
				return fmt.Errorf("%s, %s: %w", scenario.name, route, err)
			}
			results = append(results, measured...)
		}
	}
	fmt.Printf("\nKubernetes %s, %s/%s, %d cores; the run took %s.\n\n",
		box.Version, runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), time.Since(began).Round(time.Second))
	return report(os.Stdout, results)
}
