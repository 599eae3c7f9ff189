package main

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/sandbox"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
)

type object = map[string]any

// Each side has a namespace, so that neither lists the other's objects.
const (
	oursSide = iota
	kubectlSide
)

// site is where scenarios run: the two programs, and the ways to the cluster.
type site struct {
	// client verifies runs. It goes past the proxy, so it is never counted.
	client                     dynamic.Interface
	proxy                      *faultproxy.Proxy
	namespaces                 []string
	kubeconfigs                map[string]string
	oursPath, kubectlPath, dir string
}

func (s *site) open(ctx context.Context, box *sandbox.Sandbox, binDir string) (err error) {
	s.oursPath, s.kubectlPath = filepath.Join(binDir, "cfy-kube"), box.Programs["kubectl"]
	config := box.Config()
	config.QPS = -1
	if s.client, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "cfy-kube-bench-"); err != nil {
		return err
	}
	if s.proxy, err = faultproxy.Start(config); err != nil {
		return err
	}
	for range 2 {
		name := uniqueName("bench")
		namespace := &kube.Object{Object: object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": name}}}
		if _, err := s.core("namespaces", "").Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
			return err
		}
		s.namespaces = append(s.namespaces, name)
	}
	s.kubeconfigs = map[string]string{direct: box.Kubeconfig(), remote: filepath.Join(s.dir, "kubeconfig")}
	kubeconfig, err := clientcmd.LoadFromFile(box.Kubeconfig())
	if err != nil {
		return err
	}
	for _, cluster := range kubeconfig.Clusters {
		cluster.Server, cluster.CertificateAuthorityData = s.proxy.Config().Host, s.proxy.Config().CAData
	}
	return clientcmd.WriteToFile(*kubeconfig, s.kubeconfigs[remote])
}

// close undoes as much as open has done.
func (s *site) close(ctx context.Context) (err error) {
	for _, name := range s.namespaces {
		err = errors.Join(err, s.core("namespaces", "").Delete(ctx, name, metav1.DeleteOptions{}))
	}
	if s.proxy != nil {
		err = errors.Join(err, s.proxy.Close())
	}
	return errors.Join(err, os.RemoveAll(s.dir))
}

func (s *site) core(plural, namespace string) dynamic.ResourceInterface {
	return s.client.Resource(schema.GroupVersionResource{Version: "v1", Resource: plural}).Namespace(namespace)
}

func uniqueName(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:8]) }

// rpc is one operation on a node, through a fresh process.
func (t *trial) rpc(method, name, shortType string, properties object, state any) command {
	properties["client_config"] = object{"configuration": object{"manager_file_path": t.kubeconfig}}
	return command{path: t.oursPath, args: []string{"rpc"}, request: object{
		"jsonrpc": "2.0", "id": 1, "method": method, "params": object{
			"deployment_id": "bench",
			"node":          object{"id": name, "type": "cloudify.kubernetes.resources." + shortType, "properties": properties},
			"instance":      object{"id": name, "runtime_properties": state},
			"blueprint_dir": t.dir,
			"host":          object{"checkpoint": true, "wait_seconds": 60},
		},
	}}
}

func (t *trial) kubectl(args ...string) command {
	return command{path: t.kubectlPath, args: append(args, "--kubeconfig", t.kubeconfig, "--cache-dir", filepath.Join(t.dir, "cache"))}
}
