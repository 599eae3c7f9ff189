package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"
)

// scenario is some work, done once in each round, and the rows that it gives to the table.
type scenario struct {
	name string
	// rounds is the default for each route.
	rounds map[string]int
	round  func(context.Context, *trial) error
	rows   []row
}

// row sets the samples of two jobs against each other. A goal of zero is none.
type row struct {
	title, ours, baseline    string
	objects                  int
	maxRatio, maxRemoteRatio float64
	maxMegabytes             float64
	maxElapsed               time.Duration
	noWrites                 bool
	// boundByLatency marks a ratio that round trips put out of reach on the remote route. Its miss is shown, and fails nothing.
	boundByLatency bool
}

const (
	kubectlApply  = "kubectl apply"
	kubectlDiff   = "kubectl diff"
	kubectlDelete = "kubectl delete"
	kubectlWait   = "kubectl wait"
)

func scenarios() []scenario {
	return []scenario{
		{"one", map[string]int{direct: 21, remote: 11}, createOne, []row{
			{title: "Create one object", ours: "create", baseline: kubectlApply, objects: 1, maxRatio: 0.2, maxMegabytes: 35, boundByLatency: true},
		}},
		{"batch", map[string]int{direct: 5, remote: 1}, liveBatch, []row{
			{title: "Create 500", ours: "create", baseline: kubectlApply, objects: 500, maxRatio: 0.5, maxRemoteRatio: 0.15},
			{title: "Plan 500, no change", ours: "plan", baseline: kubectlDiff, objects: 500, maxRatio: 0.5, noWrites: true},
			{title: "Update 500, no change", ours: "update", baseline: kubectlDiff, objects: 500, maxRatio: 0.5, noWrites: true},
			{title: "Delete 500 and confirm", ours: "delete", baseline: kubectlDelete, objects: 500, maxRatio: 0.6},
		}},
		{"ready", map[string]int{direct: 5, remote: 5}, becomeReady, []row{
			{title: "From ready to the reply", ours: "create", baseline: kubectlWait, objects: 1, maxElapsed: 100 * time.Millisecond},
		}},
		{"nodes", map[string]int{direct: 3, remote: 1}, installNodes, []row{
			{title: "Install 200 nodes", ours: "200 nodes", baseline: "20 nodes", objects: 200, maxRatio: 12},
		}},
		{"large", map[string]int{direct: 3, remote: 1}, createLarge, []row{
			{title: "Create 5,000", ours: "5000 objects", baseline: "500 objects", objects: 5000, maxRatio: 12, maxMegabytes: 200},
		}},
	}
}

func (t *trial) createBoth(ctx context.Context, size int) (ours, theirs *batch, err error) {
	ours, theirs = t.newBatch(oursSide, size), t.newBatch(kubectlSide, size)
	if err := errors.Join(ours.write(), theirs.write()); err != nil {
		return nil, nil, err
	}
	return ours, theirs, t.inTurn(ctx,
		ours.operation(ctx, "create", "create", "create", ours.exists),
		checked(ctx, kubectlApply, theirs.kubectl("apply", "--server-side"), theirs.exists))
}

func createOne(ctx context.Context, t *trial) error {
	_, _, err := t.createBoth(ctx, 1)
	return errors.Join(err, t.sweep(ctx))
}

func liveBatch(ctx context.Context, t *trial) error {
	ours, theirs, err := t.createBoth(ctx, 500)
	if err != nil {
		return err
	}
	// kubectl diff fails if it finds a difference.
	if err := t.inTurn(ctx,
		ours.operation(ctx, "plan", "plan", "unchanged", ours.isUntouched),
		checked(ctx, kubectlDiff, theirs.kubectl("diff", "--server-side"), theirs.isUntouched),
		ours.operation(ctx, "update", "update", "unchanged", ours.isUntouched)); err != nil {
		return err
	}
	return t.inTurn(ctx,
		ours.operation(ctx, "delete", "delete", "delete", ours.isGone),
		checked(ctx, kubectlDelete, theirs.kubectl("delete", "--wait=false"), theirs.isGone))
}

func createLarge(ctx context.Context, t *trial) error {
	var jobs []job
	var batches []*batch
	for side, size := range []int{5000, 500} {
		b := t.newBatch(side, size)
		if err := b.write(); err != nil {
			return err
		}
		jobs, batches = append(jobs, b.operation(ctx, fmt.Sprint(size, " objects"), "create", "create", b.exists)), append(batches, b)
	}
	if err := t.inTurn(ctx, jobs...); err != nil {
		return err
	}
	// The server would take far longer over a sweep, which deletes one at a time.
	t.proxy.SetHook(nil)
	for _, b := range batches {
		if _, _, err := b.rpc("delete").run(ctx); err != nil {
			return err
		}
		if err := b.isGone(ctx); err != nil {
			return err
		}
	}
	return nil
}

func installNodes(ctx context.Context, t *trial) error {
	var jobs []job
	for side, size := range []int{200, 20} {
		b := t.newBatch(side, size)
		if err := b.writeBlueprint(); err != nil {
			return err
		}
		install := command{path: t.oursPath, args: []string{
			"install", b.path(), "-d", b.name, "--state-dir", filepath.Join(t.dir, "state"), "--kubeconfig", t.kubeconfig,
		}}
		jobs = append(jobs, checked(ctx, fmt.Sprint(size, " nodes"), install, b.exists))
	}
	return errors.Join(t.inTurn(ctx, jobs...), t.sweep(ctx))
}

// writeBlueprint gives each object of the batch a node of its own.
func (b *batch) writeBlueprint() error {
	text := bytes.NewBufferString("tosca_definitions_version: cloudify_dsl_1_4\n" +
		"imports: [cloudify/types/types.yaml, 'plugin:cloudify-kubernetes-plugin']\nnode_templates:\n")
	for i := range b.size {
		fmt.Fprintf(text, `  node%[2]d:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      options: {namespace: %[3]s}
      definition: {apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s-%[2]d}, data: {key: %[1]s-%[2]d}}
`, b.name, i, b.namespace)
	}
	return b.store(text.Bytes())
}
