package helm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	helmkube "helm.sh/helm/v4/pkg/kube"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const requestTimeout = time.Minute

// cluster hands our connection to the SDK, which would otherwise look for a kubeconfig and a cache folder.
type cluster struct {
	config    *rest.Config
	namespace string
	discovery discovery.CachedDiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
}

func newCluster(ctx context.Context, given *rest.Config, namespace string) (*cluster, error) {
	config := rest.CopyConfig(given)
	config.QPS, config.Timeout, config.WarningHandler = -1, requestTimeout, rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return interruptible{ctx, next} })
	direct, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	cached := memory.NewMemCacheClient(direct)
	return &cluster{config, namespace, cached, restmapper.NewDeferredDiscoveryRESTMapper(cached)}, nil
}

func (c *cluster) ToRESTConfig() (*rest.Config, error)    { return rest.CopyConfig(c.config), nil }
func (c *cluster) ToRESTMapper() (meta.RESTMapper, error) { return c.mapper, nil }

func (c *cluster) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return c.discovery, nil
}

func (c *cluster) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(*clientcmdapi.NewConfig(), &clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: c.namespace}})
}

// interruptible ends requests with the operation, since the SDK gives them no context.
type interruptible struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t interruptible) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(request.Context())
	context.AfterFunc(t.ctx, cancel)
	return t.next.RoundTrip(request.WithContext(ctx))
}

func (d *driver) Apply(objects []map[string]any, replace bool) error {
	if len(objects) == 0 {
		return nil
	}
	var stream bytes.Buffer
	for _, object := range objects {
		if err := json.NewEncoder(&stream).Encode(object); err != nil {
			return err
		}
	}
	// The objects before these may have brought new kinds.
	defer d.cluster.mapper.Reset()
	targets, err := d.helm.KubeClient.Build(&stream, false)
	if err != nil {
		return d.classify(err, fault.UnknownKind)
	}
	// With the targets for originals, the SDK finds nothing to delete. It overwrites those, so they are copies.
	var originals helmkube.ResourceList
	for _, target := range targets {
		originals.Append(new(*target))
	}
	_, err = d.helm.KubeClient.Update(originals, targets,
		helmkube.ClientUpdateOptionForceReplace(replace),
		helmkube.ClientUpdateOptionServerSideApply(!replace, !replace),
		helmkube.ClientUpdateOptionUpgradeClientSideFieldManager(true))
	return d.classify(err, fault.InvalidDefinition)
}

// classify gives an error of the SDK its class; otherwise if it is neither the server's nor the network's.
func (d *driver) classify(err error, otherwise fault.Reason) error {
	if err == nil || d.ctx.Err() != nil {
		return d.ctx.Err()
	}
	if _, isNetwork := errors.AsType[net.Error](err); isNetwork {
		return fault.Transient(fault.Unreachable, "%w", err)
	}
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	if !answered {
		return fault.Permanent(otherwise, "%w", err)
	}
	status, text := refusal.Status(), err.Error()
	reason := fault.Reason(status.Reason)
	if reason == "" {
		reason = otherwise
	}
	// The server quotes a whole refused structure, with any credentials in it.
	if before, _, quotes := strings.Cut(text, "Invalid value: "); quotes && strings.Contains(text, "{") {
		text = before + "Invalid value"
	}
	// A mistyped field in an apply is answered with 500 too.
	passing := status.Code >= http.StatusInternalServerError && !strings.Contains(text, "typed patch object")
	if passing || status.Code == http.StatusTooManyRequests || status.Code == http.StatusConflict {
		return fault.Transient(reason, "%s", text)
	}
	return fault.Permanent(reason, "%s", text)
}
