package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

type applyFlags struct {
	sources, variables, variableFiles        []string
	namespace, engine                        string
	recursive, takeOwnership, noWait, dryRun bool
	allowDataLoss, allowPrune                bool
}

func (a *app) apply() *cobra.Command {
	command := &cobra.Command{
		Use:   "apply -f FILE|DIR|URL|- -d ID",
		Short: "Install or update plain manifests, and prune what they no longer hold",
		Long: "Bring a deployment to the given manifests, with no blueprint. Give all of them each time:\n" +
			"what is left out is deleted. The files are stored, so status, drift, heal and uninstall need only -d.",
		Example: "  cfy-kube apply -f k8s/ -d shop --var tag=1.10 --dry-run\n  cfy-kube apply -f 'git::https://example.com/shop.git//overlays/prod?ref=v2' -d shop",
		Args:    takes(),
	}
	var given applyFlags
	set := command.Flags()
	set.StringArrayVarP(&given.sources, "filename", "f", nil, "`file`, folder, kustomization, URL or git:: address of manifests, or - for stdin; repeatable")
	set.BoolVarP(&given.recursive, "recursive", "R", false, "read subfolders too")
	set.StringArrayVar(&given.variables, "var", nil, "`NAME=TEXT` for the templates; repeatable")
	set.StringArrayVar(&given.variableFiles, "var-file", nil, "`file` of variables; repeatable")
	set.StringVar(&given.engine, "template-engine", "", "`engine`: jinja, pongo2 or none (default jinja, if variables are given or used)")
	set.StringVarP(&given.namespace, "namespace", "n", "", "`name` of the namespace for objects that name none (default the last one, or the context's)")
	set.BoolVar(&given.takeOwnership, "take-ownership", false, "take over objects that already exist; uninstall then deletes them")
	set.BoolVar(&given.noWait, "no-wait", false, "do not wait until the objects are ready")
	set.BoolVar(&given.dryRun, "dry-run", false, "print the plan, and write nothing")
	set.BoolVar(&given.allowDataLoss, "allow-data-loss", false, "allow pruning a Namespace, CRD, claim or volume")
	set.BoolVar(&given.allowPrune, "allow-prune", false, "prune even though -R or a variable of the last apply is left out")
	command.RunE = action(func(ctx context.Context, _ []string) error {
		switch {
		case len(given.sources) == 0 || slices.Contains(given.sources, ""):
			return usagef("name the manifests with -f FILE, -f DIR, -f URL or -f -")
		case slices.Contains(given.sources[slices.Index(given.sources, "-")+1:], "-"):
			return usagef("stdin can be read only once; give -f - once")
		case len(a.flags.inputs) > 0:
			return usagef("-i is for a blueprint's inputs; apply takes --var and --var-file")
		case !slices.Contains([]string{"", engineJinja, "pongo2", engineNone}, given.engine):
			return usagef("--template-engine takes jinja, pongo2 or none")
		case set.Changed("namespace") && validation.IsDNS1123Label(given.namespace) != nil:
			return usagef("--namespace takes the name of a namespace: lower-case letters, digits and '-'")
		}
		return a.runApply(ctx, given)
	})
	a.flags.addWorkflow(command)
	_ = set.MarkHidden("inputs")
	return command
}

func (a *app) runApply(ctx context.Context, given applyFlags) error {
	host, request, err := a.prepare()
	if err != nil {
		return err
	}
	options := runner.ApplyOptions{TakeOwnership: given.takeOwnership, AllowDataLoss: given.allowDataLoss, AllowPrune: given.allowPrune}
	manifests := &options.Manifests
	manifests.Namespace, manifests.Wait, manifests.Recursive = given.namespace, !given.noWait, given.recursive
	if manifests.Variables, err = readVariables(given.variableFiles, given.variables); err != nil {
		return err
	}
	if manifests.Files, options.SkippedFolders, err = a.readManifests(ctx, given.sources, given.recursive); err != nil {
		return err
	}
	if err := chooseTemplating(manifests, given.engine, request); err != nil {
		return err
	}
	offerSecretVariables(manifests, request)
	options.TagWords = map[string]bool{}
	for _, file := range manifests.Files {
		noteTagWords(file.Text, options.TagWords)
	}
	if !given.dryRun {
		result, err := host.Apply(ctx, request, options)
		if err != nil {
			return err
		}
		return a.printResult(result)
	}
	plan, err := host.PlanApply(ctx, request, options)
	if err != nil {
		return err
	}
	if err := a.printPlan(plan); err != nil || plan.Refusal() == nil {
		return err
	}
	_, _ = fmt.Fprintln(a.Stderr, "error: apply would refuse this plan")
	return exitStatus(ExitFailure)
}
