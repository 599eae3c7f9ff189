package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// headStart lets a program settle into its wait. A random part is added, so that no poll is in step with it.
const headStart = 600 * time.Millisecond

// becomeReady has each program wait for a Pod that no scheduler takes, and then plays its kubelet.
func becomeReady(ctx context.Context, t *trial) error {
	name, namespace := uniqueName("run"), t.namespaces[oursSide]
	pods := t.core("pods", namespace)
	setReady := func(ctx context.Context, status string) error {
		patch := `{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"` + status + `"}]}}`
		_, err := pods.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
		return err
	}
	ours := t.rpc("create", name, "Pod", object{
		"validate_resource_status": true, "options": object{"namespace": namespace},
		"definition": object{"apiVersion": "v1", "kind": "Pod", "metadata": object{"name": name}, "spec": object{
			"schedulerName": "none", "containers": []any{object{"name": "web", "image": "web:1"}},
		}},
	}, object{})
	// A program that ends before the Pod is ready cancels this, and so fails.
	ours.trigger = func(ctx context.Context) (time.Time, error) {
		for {
			if err := kube.Sleep(ctx, headStart+rand.N(headStart/3)); err != nil { //nolint:gosec // jitter
				return time.Time{}, errors.New("it ended before the Pod was ready")
			}
			sent := time.Now()
			if err := setReady(context.WithoutCancel(ctx), "True"); !kube.IsNotFound(err) {
				return sent, err
			}
		}
	}
	theirs := t.kubectl("wait", "--for=condition=Ready", "-n", namespace, "pod/"+name)
	theirs.trigger = ours.trigger
	// Ours goes first in every round, since it makes the Pod.
	if err := t.inTurn(ctx, job{"create", ours, func(r reply) error {
		_, err := r.done("create", 1)
		return errors.Join(err, setReady(ctx, "False"))
	}}); err != nil {
		return err
	}
	return t.inTurn(ctx, checked(ctx, kubectlWait, theirs, func(ctx context.Context) error {
		return pods.Delete(ctx, name, metav1.DeleteOptions{})
	}))
}
