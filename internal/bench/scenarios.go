package main

import (
	"context"
	"fmt"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// scenario is one job, done by both programs. Each run gets a new name.
type scenario struct {
	name          string
	ours, kubectl func(s *site, name string) command
	// verify checks, untimed, that a run did the job.
	verify func(ctx context.Context, s *site, name string) error
	// The goals: our share of kubectl's time, and our peak memory.
	maxRatio, maxMegabytes float64
}

func scenarios() []scenario {
	return []scenario{{
		name: "Create one ConfigMap",
		ours: func(s *site, name string) command {
			return s.rpc("create", name, "cloudify.kubernetes.resources.ConfigMap", object{
				"definition": configMap(s, name), "options": object{"namespace": s.namespace},
			})
		},
		kubectl: func(s *site, name string) command {
			return s.kubectl(configMap(s, name), "apply", "--server-side", "-f", "-")
		},
		verify:   verifyConfigMap,
		maxRatio: 0.25, maxMegabytes: 40,
	}}
}

func configMap(s *site, name string) object {
	return object{"apiVersion": "v1", "kind": "ConfigMap", "metadata": object{"name": name, "namespace": s.namespace}, "data": object{"key": name}}
}

func verifyConfigMap(ctx context.Context, s *site, name string) error {
	ref := kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "ConfigMap", Plural: "configmaps", Namespaced: true}, Namespace: s.namespace, Name: name}
	live, err := s.client.Get(ctx, ref)
	if err != nil {
		return err
	}
	if live != nil {
		if data, _ := live.Object["data"].(object); data["key"] == name {
			return nil
		}
	}
	return fmt.Errorf("%s was not created with its data", ref)
}
