package auth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const aksCredentialsPath = "/subscriptions/%s/resourceGroups/%s/providers/Microsoft.ContainerService/managedClusters/%s" +
	"/listClusterUserCredential?api-version=2024-08-01"

// aksReply is Resource Manager's answer, good or bad.
type aksReply struct {
	Kubeconfigs []struct {
		Name  string
		Value []byte
	}
	Error struct{ Code, Message string }
}

// locate has Resource Manager hand out the cluster's kubeconfig.
func (a *azureAccount) locate(ctx context.Context, c *connection) (*rest.Config, error) {
	reply, err := a.listCredentials(ctx, c.host)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, profile := range reply.Kubeconfigs {
		if a.profile == "" || a.profile == profile.Name {
			return c.fromData(ctx, property{name: a.source.name + " (the cluster's kubeconfig)"}, profile.Value, readNoFile)
		}
		names = append(names, profile.Name)
	}
	return nil, a.source.field("profile_name").invalid("is not among the cluster's profiles, which are %q", names)
}

func readNoFile(context.Context, string) ([]byte, error) {
	return nil, fault.Permanent(fault.InvalidCredentials, "a fetched kubeconfig may not name a file")
}

func (a *azureAccount) listCredentials(ctx context.Context, host Host) (*aksReply, error) {
	var segments []any
	for _, part := range [][2]string{{"subscription_id", a.subscription}, {"resource_group_name", a.group}, {"cluster_name", a.cluster}} {
		segment, err := a.pathSegment(part[0], part[1])
		if err != nil {
			return nil, fmt.Errorf("%w; it is needed to find the cluster, unless the configuration holds a kubeconfig", err)
		}
		segments = append(segments, segment)
	}
	cloud := cmp.Or(a.cloud, &azureClouds[0])
	mint, err := a.minter(cloud, a.tenant, cmp.Or(a.resource, cloud.manager))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*mintTimeout)
	defer cancel()
	token, err := mint(ctx)
	if err != nil {
		return nil, err
	}
	host.Secret(token.AccessToken)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(a.manager, cloud.manager)+fmt.Sprintf(aksCredentialsPath, segments...), nil)
	if err != nil {
		return nil, a.source.field("endpoints_resource_manager").invalid("is not a URL")
	}
	request.Header.Set("Authorization", "Bearer "+token.AccessToken)
	transport := &exchangeTransport{ctx: ctx}
	response, err := transport.client().Do(request)
	if err != nil {
		return nil, cmp.Or(transport.failure(a.source.name+": Azure Resource Manager"), err)
	}
	defer func() { _ = response.Body.Close() }()
	return a.readReply(response.StatusCode, response.Body)
}

func (a *azureAccount) readReply(status int, body io.Reader) (*aksReply, error) {
	reply := &aksReply{}
	err := json.NewDecoder(body).Decode(reply)
	if status == http.StatusOK {
		if err != nil || len(reply.Kubeconfigs) == 0 {
			return nil, fault.Permanent(fault.TokenFailed, "%s: Azure Resource Manager's answer holds no kubeconfig", a.source.name)
		}
		return reply, nil
	}
	detail := ""
	if reply.Error.Code != "" {
		detail = fmt.Sprintf(" (%.100s: %.400s)", reply.Error.Code, reply.Error.Message)
	}
	switch status {
	case http.StatusForbidden:
		detail += "; give the account the Azure Kubernetes Service Cluster User Role on the cluster"
	case http.StatusNotFound:
		detail += "; check subscription_id, resource_group_name and cluster_name"
	}
	return nil, loginFailure(status)(fault.TokenFailed, "%s: Azure Resource Manager answered %d%s", a.source.name, status, detail)
}

// loginFailure classes a login service's refusal by its status.
func loginFailure(status int) func(fault.Reason, string, ...any) error {
	if statusMayPass(status) {
		return fault.Transient
	}
	return fault.Permanent
}
