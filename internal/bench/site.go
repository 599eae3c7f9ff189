package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

type object = map[string]any

// site is where scenarios run: the two programs, and a namespace of their own.
type site struct {
	client                   *kube.Client
	namespace                string
	oursPath, kubectlPath    string
	kubeconfig, kubectlCache string
}

func (s *site) namespaceRef() kube.Ref {
	return kube.Ref{Resource: kube.Resource{Version: "v1", Kind: "Namespace", Plural: "namespaces"}, Name: s.namespace}
}

func (s *site) createNamespace(ctx context.Context) error {
	s.namespace = "bench-" + strings.ToLower(rand.Text()[:8])
	namespace := object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": s.namespace}}
	_, err := s.client.Create(ctx, s.namespaceRef(), namespace, kube.Write{Manager: "bench"})
	return err
}

func (s *site) deleteNamespace(ctx context.Context) error {
	live, err := s.client.Get(ctx, s.namespaceRef())
	if live != nil {
		_, err = s.client.Delete(ctx, s.namespaceRef(), live, kube.Deletion{})
	}
	return err
}

// rpc is one operation on a node, through a fresh process.
func (s *site) rpc(method, name, nodeType string, properties object) command {
	properties["client_config"] = object{"configuration": object{"manager_file_path": s.kubeconfig}}
	return command{
		path: s.oursPath, args: []string{"rpc"}, checkReply: checkDone,
		input: object{"jsonrpc": "2.0", "id": 1, "method": method, "params": object{
			"deployment_id": "bench",
			"node":          object{"id": name, "type": nodeType, "properties": properties},
			"instance":      object{"id": name},
		}},
	}
}

func checkDone(line []byte) (isReply bool, err error) {
	var message struct {
		Method string
		Result struct{ Status string }
	}
	if err := json.Unmarshal(line, &message); err != nil {
		return true, fmt.Errorf("the reply is not JSON: %w", err)
	}
	if message.Method == "" && message.Result.Status != "done" {
		return true, fmt.Errorf("the operation is not done: %s", line)
	}
	return message.Method == "", nil
}

func (s *site) kubectl(input object, args ...string) command {
	return command{path: s.kubectlPath, input: input, args: append(args, "--kubeconfig", s.kubeconfig, "--cache-dir", s.kubectlCache)}
}
