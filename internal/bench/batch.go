package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// batch is a file of ConfigMaps, which one program takes through their life.
type batch struct {
	*trial
	name, namespace string
	size            int
	state           json.RawMessage
	// versions holds each object's resourceVersion at the last look.
	versions map[string]string
}

func (t *trial) newBatch(side, size int) *batch {
	return &batch{trial: t, name: uniqueName("run"), namespace: t.namespaces[side], size: size, state: json.RawMessage("{}")}
}

func (b *batch) path() string { return filepath.Join(b.dir, b.name, "batch.yaml") }

func (b *batch) write() error {
	var text bytes.Buffer
	for i := range b.size {
		fmt.Fprintf(&text, "---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %[1]s-%[2]d\n  namespace: %[3]s\ndata:\n  key: %[1]s-%[2]d\n", b.name, i, b.namespace)
	}
	return b.store(text.Bytes())
}

func (b *batch) store(text []byte) error {
	return errors.Join(os.Mkdir(filepath.Dir(b.path()), 0o700), os.WriteFile(b.path(), text, 0o600))
}

func (b *batch) rpc(method string) command {
	return b.trial.rpc(method, b.name, "FileDefinedResource", object{"file": object{"resource_path": b.name + "/batch.yaml"}}, b.state)
}

func (b *batch) kubectl(args ...string) command {
	return b.trial.kubectl(append(args, "-f", b.path())...)
}

// operation is a job of ours, whose reply must give every object this action.
func (b *batch) operation(ctx context.Context, key, method, action string, check func(context.Context) error) job {
	return job{key, b.rpc(method), func(r reply) (err error) {
		b.state, err = r.done(action, b.size)
		return errors.Join(err, check(ctx))
	}}
}

// checked is a job that has no reply.
func checked(ctx context.Context, key string, command command, check func(context.Context) error) job {
	return job{key, command, func(reply) error { return check(ctx) }}
}

// look fails unless the batch has count objects on the cluster, each with its data.
func (b *batch) look(ctx context.Context, count int) error {
	list, err := b.core("configmaps", b.namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	names := map[string]bool{}
	for i := range b.size {
		names[fmt.Sprintf("%s-%d", b.name, i)] = true
	}
	b.versions = map[string]string{}
	for _, live := range list.Items {
		if !names[live.GetName()] {
			continue
		}
		if data, _ := live.Object["data"].(object); data["key"] != live.GetName() {
			return fmt.Errorf("ConfigMap %s lacks its data", live.GetName())
		}
		b.versions[live.GetName()] = live.GetResourceVersion()
	}
	if len(b.versions) != count {
		return fmt.Errorf("%d ConfigMaps exist, not %d", len(b.versions), count)
	}
	return nil
}

func (b *batch) exists(ctx context.Context) error { return b.look(ctx, b.size) }
func (b *batch) isGone(ctx context.Context) error { return b.look(ctx, 0) }

func (b *batch) isUntouched(ctx context.Context) error {
	before := b.versions
	if err := b.exists(ctx); err != nil {
		return err
	}
	if !maps.Equal(before, b.versions) {
		return errors.New("an object was written to")
	}
	return nil
}

// sweep empties the namespaces, untimed.
func (t *trial) sweep(ctx context.Context) (err error) {
	for _, namespace := range t.namespaces {
		err = errors.Join(err, t.core("configmaps", namespace).DeleteCollection(ctx, metav1.DeleteOptions{},
			metav1.ListOptions{FieldSelector: "metadata.name!=kube-root-ca.crt"}))
	}
	return err
}
