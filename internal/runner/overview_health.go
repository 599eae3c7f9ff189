package runner

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/redact"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
	"github.com/cfy-kube/cfy-kube/internal/state"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// Health is the readiness of an object, or the worst among those of an instance, node or deployment.
type Health string

// The kinds of Health, from best to worst. HealthNone is that of a node with nothing to check.
const (
	HealthNone    Health = "none"
	HealthReady   Health = "ready"
	HealthUnknown Health = "unknown"
	HealthUnready Health = "unready"
)

func worse(a, b Health) Health {
	order := []Health{HealthNone, HealthReady, HealthUnknown, HealthUnready}
	return order[max(slices.Index(order, a), slices.Index(order, b), 0)]
}

// InstanceHealth is one instance, with its objects.
type InstanceHealth struct {
	ID      string         `json:"id"`
	State   store.State    `json:"state"`
	Health  Health         `json:"health"`
	Message string         `json:"message,omitempty"`
	Objects []ObjectHealth `json:"objects"`
}

// ObjectHealth is one object.
type ObjectHealth struct {
	protocol.Object
	Health  Health `json:"health"`
	Message string `json:"message,omitempty"`
}

// observation is what Status found, and why it did not find the rest, by instance.
type observation struct {
	rows    map[string][]protocol.ObjectStatus
	reasons map[string]string
}

type silentReporter struct{}

func (silentReporter) Report(Event) {}

// observe does not wait for a cluster that is away: the stored state is worth having without it.
func (r *Runner) observe(ctx context.Context, request Request, d *deployment) observation {
	impatient := *r
	impatient.Reporter, impatient.Watcher, impatient.UnreachableTimeout = silentReporter{}, nil, min(r.UnreachableTimeout, time.Second)
	inTime, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	status, err := impatient.Status(inTime, request)

	seen := observation{rows: map[string][]protocol.ObjectStatus{}, reasons: map[string]string{}}
	if status != nil {
		for _, row := range status.Objects {
			seen.rows[row.InstanceID] = append(seen.rows[row.InstanceID], row.ObjectStatus)
		}
	}
	if err != nil && inTime.Err() != nil {
		err = fmt.Errorf("no answer within %s", r.Timeout)
	}
	joined, isJoined := err.(interface{ Unwrap() []error })
	for _, subject := range d.instances {
		switch {
		case err == nil, !present(subject), subject.blank():
		case status != nil && isJoined: // One error for each instance that failed, behind its id.
			for _, problem := range joined.Unwrap() {
				if reason, own := strings.CutPrefix(problem.Error(), subject.id+": "); own {
					seen.reasons[subject.id] = strings.TrimPrefix(reason, protocol.MethodCheckStatus+": ")
				}
			}
		case !slices.ContainsFunc(seen.rows[subject.id], func(row protocol.ObjectStatus) bool { return row.Kind != "" }):
			seen.reasons[subject.id] = err.Error()
		}
	}
	return seen
}

func (o observation) firstReason(d *deployment) string {
	for _, subject := range d.instances {
		if reason := o.reasons[subject.id]; reason != "" {
			return reason
		}
	}
	return ""
}

// healthOf joins what was seen with the inventory, which also names the server.
func (o observation) healthOf(subject *instance, hidden *concealer) (health InstanceHealth, server string) {
	record := subject.snapshot()
	health = InstanceHealth{ID: subject.id, State: record.State, Health: HealthNone, Objects: []ObjectHealth{}}
	if reason := o.reasons[subject.id]; reason != "" {
		health.Health, health.Message = HealthUnknown, hidden.Text(reason)
	}
	if record.State != store.Started || subject.retired {
		health.Health = HealthUnready
	}
	for _, row := range o.rows[subject.id] {
		verdict := HealthUnready
		if row.Ready {
			verdict = HealthReady
		}
		if health.Health = worse(health.Health, verdict); row.Kind == "" {
			health.Message = cmp.Or(health.Message, hidden.Text(row.Message))
		} else {
			health.Objects = append(health.Objects, ObjectHealth{row.Object, verdict, hidden.Text(row.Message)})
		}
	}
	if inventory, err := state.Open(record.RuntimeProperties); err == nil { // Status reports one that is damaged.
		server = inventory.Cluster().Server
		for _, entry := range inventory.Records() {
			object := protocol.Object{APIVersion: entry.APIVersion, Kind: entry.Kind, Namespace: entry.Namespace, Name: entry.Name}
			if !slices.ContainsFunc(health.Objects, func(known ObjectHealth) bool { return known.String() == object.String() }) {
				health.Objects = append(health.Objects, ObjectHealth{Object: object, Health: HealthUnknown})
			}
		}
	}
	shown := subject.nameMasker(hidden)
	for i := range health.Objects {
		object := &health.Objects[i]
		object.Namespace, object.Name = shown(object.Namespace), shown(object.Name)
	}
	return health, server
}

// nameMasker lets a node that lacks a secret show only the names that it spells out itself.
func (i *instance) nameMasker(hidden *concealer) func(string) string {
	if !i.home.holdsUnknownSecret(i.node) {
		return hidden.Text
	}
	spelt := map[string]bool{"": true, "default": true}
	eachText(i.readable(settingsOf(i.node, false)), nil, func(text string) { spelt[text] = true })
	return func(name string) string {
		if spelt[name] {
			return hidden.Text(name)
		}
		return redact.Mask
	}
}

// learnDoubtfulNames is for uninstall, which logs objects' names without the secrets that may have made them.
func (c *concealer) learnDoubtfulNames(d *deployment) {
	for _, subject := range d.instances {
		if !subject.home.holdsUnknownSecret(subject.node) {
			continue
		}
		if inventory, err := state.Open(subject.snapshot().RuntimeProperties); err == nil {
			shown := subject.nameMasker(c)
			for _, entry := range inventory.Records() {
				c.Add(slices.DeleteFunc([]string{entry.Namespace, entry.Name}, func(name string) bool { return shown(name) != redact.Mask })...)
			}
		}
	}
}
