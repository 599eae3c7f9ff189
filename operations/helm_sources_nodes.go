package operations

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cfy-kube/cfy-kube/internal/companion"
	"github.com/cfy-kube/cfy-kube/internal/download"
	"github.com/cfy-kube/cfy-kube/internal/dsltype"
	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/release"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// isHelmSource reports a Repo, Registry or Binary. They have no objects, no state and no cluster.
func isHelmSource(given protocol.Node) bool {
	return hasType(given, helmRepoType) || hasType(given, helmRegistryType) || hasType(given, helmBinaryType)
}

// refuseChartTransfer fails the operations helm.pull and helm.push, which hosts send as a read.
func refuseChartTransfer(params protocol.Params) error {
	const input = "helm_operation"
	if !bytes.Contains(params.Inputs, []byte(input)) {
		return nil
	}
	inputs, _ := ordered.DecodeMap(params.Inputs)
	if name := inputs.Text(input); name == "pull" || name == "push" {
		return fault.Permanent(fault.InvalidParams, "helm.%s is not supported: a Release fetches its own chart, and keeps no copy; run `helm %[1]s` yourself", name)
	}
	return nil
}

// helmSource answers any method for a Repo, Registry or Binary.
func (c *Call) helmSource(ctx context.Context, method string) (Outcome, error) {
	inputs, err := ordered.DecodeMap(c.params.Inputs)
	if err != nil {
		return Outcome{}, fault.Permanent(fault.InvalidParams, "inputs: %w", err)
	}
	outcome := Outcome{Message: "nothing to do"}
	if method == protocol.MethodDelete || inputs.Get(protocol.InputRemoved) == true {
		outcome.Result.Changes = []protocol.Change{}
		return outcome, nil
	}
	check, err := c.timedServerCheck(inputs.Get("flags"))
	if err != nil {
		return Outcome{}, fmt.Errorf("node %s: %w", c.params.Node.ID, err)
	}
	switch method {
	case protocol.MethodCheckDrift:
		outcome.Result = protocol.Result{Drift: new(false), Changes: []protocol.Change{}}
	case protocol.MethodPlan:
		outcome.Result.Changes = []protocol.Change{}
	case protocol.MethodRead:
	case protocol.MethodCheckStatus:
		outcome.Message, err = check(ctx)
		outcome.Result = protocol.Result{Healthy: new(err == nil), Objects: []protocol.ObjectStatus{}}
		if fault.Is(err, fault.DownloadFailed) || fault.Is(err, fault.FileNotFound) || fault.Is(err, fault.TLSFailed) || fault.Is(err, fault.TokenFailed) {
			outcome.Message, err = err.Error(), nil
		}
	default:
		outcome.Message, err = check(ctx)
	}
	if err != nil {
		return Outcome{}, err
	}
	outcome.Message = c.Redact(outcome.Message)
	return outcome, nil
}

// timedServerCheck holds the properties to their type, and the check to max_sleep_time.
func (c *Call) timedServerCheck(inputFlags any) (func(context.Context) (string, error), error) {
	types, err := dsltype.HelmPlugin()
	if err != nil {
		return nil, err
	}
	properties, err := ordered.DecodeMap(c.params.Node.Properties)
	if err != nil {
		return nil, fault.Permanent(fault.InvalidParams, "properties: %w", err)
	}
	if properties, err = types.Complete(hierarchyOf(types, c.params.Node), properties); err != nil {
		return nil, err
	}
	check, err := c.serverCheck(inputFlags)
	limit, _ := properties.Get("max_sleep_time").(int64)
	if err != nil || limit <= 0 {
		return check, err
	}
	return func(ctx context.Context) (string, error) {
		inTime, cancel := context.WithTimeout(ctx, seconds(float64(limit)))
		defer cancel()
		message, err := check(inTime)
		if err != nil && inTime.Err() != nil && ctx.Err() == nil {
			err = fault.Transient(fault.DownloadFailed, "the server did not answer within the max_sleep_time of %d s", limit)
		}
		return message, err
	}, nil
}

// serverCheck reads the node, and returns the one step that needs the network.
func (c *Call) serverCheck(inputFlags any) (func(context.Context) (string, error), error) {
	switch given := c.params.Node; {
	case hasType(given, helmRepoType):
		repo, err := c.readRepo(given, inputFlags)
		return func(ctx context.Context) (string, error) {
			servers, err := companion.Need[release.ChartServers](ctx)
			if err != nil {
				return "", err
			}
			count, err := servers.CheckRepo(ctx, repo, c.blueprintFiles())
			return fmt.Sprintf("charts in the repository %s at %s: %d", repo.Name, download.Shown(repo.URL), count), err
		}, err
	case hasType(given, helmRegistryType):
		registry, err := c.readRegistry(given, inputFlags)
		return func(ctx context.Context) (string, error) {
			servers, err := companion.Need[release.ChartServers](ctx)
			if err != nil {
				return "", err
			}
			return "the registry " + registry.Host + " grants access", servers.CheckRegistry(ctx, registry, c.blueprintFiles())
		}, err
	}
	return func(context.Context) (string, error) { return "Helm is built in; there is nothing to install", nil }, nil
}
