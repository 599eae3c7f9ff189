package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/kube"
	"github.com/cfy-kube/cfy-kube/internal/state"
)

// Secrets is the Store in a cluster: each record is a head Secret with chunks
// beside it, and the lock is a Lease. It writes nothing to disk.
type Secrets struct {
	// Connect gives the cluster and the namespace. It is called once, on first use.
	Connect func(context.Context) (config *rest.Config, namespace string, err error)
	// Chosen is how this command chose that cluster. It stands in for a
	// deployment's own, since a path means nothing on the next machine.
	Chosen Cluster
	// Notify, if set, is told why a run waits.
	Notify func(message string)
	// LeaseDuration is how long a lock outlives its run, in whole seconds. Zero means 15.
	LeaseDuration time.Duration

	connecting sync.Once
	connectErr error
	cluster    state.Cluster
	client     *kube.Client
	namespace  string
	// leases holds a *lease for each id that this store has locked.
	leases sync.Map
}

func (s *Secrets) connect(ctx context.Context) error {
	s.connecting.Do(func() {
		config, namespace, err := s.Connect(ctx)
		if err == nil {
			s.cluster, s.namespace = state.ClusterOf(config), namespace
			s.client, err = kube.New(config, kube.Options{})
		}
		if err != nil {
			s.connectErr = fmt.Errorf("reach the state's cluster: %w", err)
		}
	})
	return s.connectErr
}

// Load reads a deployment by one list, which the server answers from one moment.
func (s *Secrets) Load(ctx context.Context, id string) (*Deployment, []Instance, error) {
	found, err := s.survey(ctx, id, kube.Query{LabelSelector: labelRecord + "!=" + recordJournal})
	if err != nil {
		return nil, nil, err
	}
	head := found[headName(id, recordDeployment)]
	if head == nil && len(found.heads(recordInstance)) > 0 {
		return nil, nil, s.damaged(id, headName(id, recordDeployment), errors.New("it is missing"))
	}
	if head == nil || vacant(head) {
		return nil, nil, s.notFound(ctx, id, len(found) > 0)
	}
	var deployment Deployment
	if err := s.decode(id, head, found, &deployment); err != nil {
		return nil, nil, err
	}
	if deployment.ID != id || deployment.lacksBlueprint() {
		return nil, nil, s.damaged(id, head.GetName(), errors.New("it is not this deployment's whole record"))
	}
	var instances []Instance
	for _, head := range found.heads(recordInstance) {
		var instance Instance
		if err := s.decode(id, head, found, &instance); err != nil {
			return nil, nil, err
		}
		if head.GetName() != instanceName(id, instance.ID) {
			return nil, nil, s.damaged(id, head.GetName(), fmt.Errorf("it is the record of %q", instance.ID))
		}
		instances = append(instances, instance)
	}
	return withCluster(deployment, s.Chosen), instances, nil
}

func (s *Secrets) notFound(ctx context.Context, id string, leftovers bool) error {
	if !leftovers {
		lease, _ := s.client.Get(ctx, s.leaseRef(id)) // A reader need not be allowed to.
		leftovers = lease != nil
	}
	reason := ErrNotFound
	if leftovers {
		reason = ErrLeftovers
	}
	return fmt.Errorf("%w %q in namespace %s of %s", reason, id, s.namespace, s.cluster.Server)
}

func withCluster(deployment Deployment, cluster Cluster) *Deployment {
	deployment.Cluster, deployment.Former = cluster, slices.Clone(deployment.Former)
	for i := range deployment.Former {
		deployment.Former[i].Cluster = cluster
	}
	return &deployment
}

// SaveDeployment stores no kubeconfig path or context; see Chosen.
func (s *Secrets) SaveDeployment(ctx context.Context, deployment *Deployment) error {
	id := deployment.ID
	return s.save(ctx, id, recordDeployment, headName(id, recordDeployment), withCluster(*deployment, Cluster{}))
}

// SaveInstance refuses an instance that would take the state with it when it goes.
func (s *Secrets) SaveInstance(ctx context.Context, id string, instance Instance) error {
	if err := s.refuseOwnNamespace(instance); err != nil {
		return err
	}
	return s.save(ctx, id, recordInstance, instanceName(id, instance.ID), instance)
}

// RemoveInstance deletes the instance's head, if it has one, and then its chunks.
func (s *Secrets) RemoveInstance(ctx context.Context, id, instanceID string) error {
	return s.underLock(ctx, id, func(ctx context.Context, held *lease) error {
		head, err := s.head(ctx, id, instanceName(id, instanceID))
		if err != nil || head == nil {
			return err
		}
		if err := held.renew(ctx); err != nil {
			return err
		}
		if err := s.delete(ctx, head); err != nil {
			return err
		}
		s.dropChunks(ctx, head)
		return nil
	})
}

// Remove empties the deployment's head first, so that a kill leaves all of it
// or only garbage. The Lease goes with the lock.
func (s *Secrets) Remove(ctx context.Context, id string) error {
	return s.underLock(ctx, id, func(ctx context.Context, held *lease) error {
		head, err := s.head(ctx, id, headName(id, recordDeployment))
		if err == nil && head != nil {
			err = s.switchHead(ctx, held, head, noWrite, [][]byte{nil})
		}
		if err != nil {
			return err
		}
		return s.sweep(ctx, held)
	})
}

// List reads the ids from the heads' annotations.
func (s *Secrets) List(ctx context.Context) ([]string, error) {
	heads, err := s.list(ctx, kube.Query{LabelSelector: labelRecord + "=" + recordDeployment + ",!" + labelChunk, MetadataOnly: true})
	if err != nil {
		return nil, err
	}
	var ids []string
	var problems Unreadable
	for _, head := range heads {
		switch id := head.GetAnnotations()[annotationID]; {
		case vacant(head):
		case head.GetName() == headName(id, recordDeployment):
			ids = append(ids, id)
		default:
			problems = append(problems, fmt.Errorf("the state in %s is damaged: its annotation %s does not fit its name", s.secretRef(head.GetName()), annotationID))
		}
	}
	slices.Sort(ids)
	return ids, problems.orNil()
}

// SaveJournal writes the journal's record.
func (s *Secrets) SaveJournal(ctx context.Context, id string, journal json.RawMessage) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if err := s.connect(ctx); err != nil {
		return err
	}
	head, err := s.head(ctx, id, headName(id, recordDeployment))
	if err != nil || head == nil || vacant(head) {
		return err
	}
	return s.save(ctx, id, recordJournal, headName(id, recordJournal), journal)
}

// LoadJournal reads the journal's record.
func (s *Secrets) LoadJournal(ctx context.Context, id string) (journal json.RawMessage, err error) {
	found, err := s.survey(ctx, id, kube.Query{LabelSelector: labelRecord + "=" + recordJournal})
	if head := found[headName(id, recordJournal)]; head != nil && !vacant(head) {
		err = s.decode(id, head, found, &journal)
	}
	return journal, err
}

// objectName gives any id a valid name, which starts the names of all its objects.
func objectName(id string) string {
	return "cfy-kube." + labelValue(id)
}

// labelValue is fileName in the alphabet of DNS.
func labelValue(id string) string {
	return strings.TrimLeft(strings.ReplaceAll(fileName(id), "_", "-"), "-")
}

func headName(id, record string) string { return objectName(id) + "." + record }

func instanceName(id, instanceID string) string {
	sum := sha256.Sum256([]byte(instanceID))
	return fmt.Sprintf("%s-%x", headName(id, recordInstance), sum[:12])
}
