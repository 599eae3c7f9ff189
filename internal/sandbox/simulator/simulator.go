// Package simulator plays the parts of a cluster that need a machine or a
// cloud: the kubelet, a volume provisioner and a load balancer. Nothing runs;
// it only writes what those would report.
package simulator

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// Annotation chooses what happens to a Pod, Service, Ingress or claim.
const Annotation = "sandbox.cfy-kube.io/simulate"

// Values of Annotation. All but ignore are for Pods.
const (
	ignore         = "ignore"
	imagePullError = "image-pull-error"
	crashLoop      = "crash-loop"
	fail           = "fail"
	notReady       = "not-ready"
	run            = "run"
	succeed        = "succeed"
)

const (
	fieldManager = "cfy-kube-sandbox"
	retryPause   = 500 * time.Millisecond
)

type resource = schema.GroupVersionResource

func core(plural string) resource { return resource{Version: "v1", Resource: plural} }

type simulator struct {
	client dynamic.Interface
	log    *log.Logger
	// podCount is used only by the goroutine that follows Pods.
	podCount int
}

// handler brings one object to the state that it should have. It must write nothing when that is so.
type handler func(context.Context, *kube.Object) error

// Start registers the node and the default StorageClass, then works until stop
// is called. The context bounds only the registration.
func Start(ctx context.Context, config *rest.Config, kubeletVersion string, logTo io.Writer) (stop func(), err error) {
	config = rest.CopyConfig(config)
	config.UserAgent = fieldManager
	config.WarningHandler = rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s := &simulator{client: client, log: log.New(logTo, "", log.LstdFlags)}
	if err := s.registerNode(ctx, kubeletVersion); err != nil {
		return nil, fmt.Errorf("register the node: %w", err)
	}
	if err := s.registerStorageClass(ctx); err != nil {
		return nil, fmt.Errorf("create the default StorageClass: %w", err)
	}
	ingresses := s.ingressResource(ctx)

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var workers sync.WaitGroup
	for kind, handle := range map[resource]handler{
		core("pods"):                   s.syncPod,
		core("persistentvolumeclaims"): s.provision,
		core("persistentvolumes"):      s.reclaim,
		core("services"):               s.loadBalancer(core("services")),
		ingresses:                      s.loadBalancer(ingresses),
	} {
		workers.Go(func() { s.follow(ctx, kind, handle) })
	}
	return func() {
		cancel()
		workers.Wait()
	}, nil
}

// follow hands every object of a kind, and every change, to handle. A new watch
// starts with all existing objects, so reopening it is also the retry.
func (s *simulator) follow(ctx context.Context, kind resource, handle handler) {
	for {
		if err := s.watchOnce(ctx, kind, handle); err != nil && ctx.Err() == nil {
			s.log.Printf("watch %s: %v", kind.Resource, err)
		}
		if kube.Sleep(ctx, retryPause) != nil {
			return
		}
	}
}

func (s *simulator) watchOnce(ctx context.Context, kind resource, handle handler) error {
	// "0" starts from the server's cache, without waiting for it to catch up with etcd.
	watcher, err := s.client.Resource(kind).Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	var retry <-chan time.Time
	for {
		select {
		case <-retry:
			return nil
		case event, open := <-watcher.ResultChan():
			if !open {
				return nil
			}
			if event.Type == watch.Error {
				return apierrors.FromObject(event.Object)
			}
			object, ok := event.Object.(*kube.Object)
			if !ok || event.Type == watch.Deleted {
				continue
			}
			// After a conflict, the newer version is already on its way.
			if err := handle(ctx, object); err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				s.log.Printf("%s %s/%s: %v", object.GetKind(), object.GetNamespace(), object.GetName(), err)
				if retry == nil {
					retry = time.After(10 * retryPause)
				}
			}
		}
	}
}

func decode(object *kube.Object, into any) error {
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
}

// create takes a pointer to a typed object.
func (s *simulator) create(ctx context.Context, kind resource, typed any) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return err
	}
	object := &kube.Object{Object: fields}
	_, err = s.client.Resource(kind).Namespace(object.GetNamespace()).Create(ctx, object, metav1.CreateOptions{})
	return err
}

// writeStatus merges status into the very version of the object that was seen.
func (s *simulator) writeStatus(ctx context.Context, kind resource, seen metav1.Object, status any) error {
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": seen.GetResourceVersion()},
		"status":   status,
	})
	if err != nil {
		return err
	}
	_, err = s.client.Resource(kind).Namespace(seen.GetNamespace()).
		Patch(ctx, seen.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// remove deletes this object at once, and never a later one of the same name.
func (s *simulator) remove(ctx context.Context, kind resource, object metav1.Object) error {
	options := metav1.NewDeleteOptions(0)
	options.Preconditions = metav1.NewUIDPreconditions(string(object.GetUID()))
	return s.client.Resource(kind).Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), *options)
}
