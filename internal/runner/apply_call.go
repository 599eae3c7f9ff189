package runner

import (
	"context"
	"errors"
	"strings"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/plugin/protocol"
)

// send makes one call. For a deployment of apply it supplies the stored files
// and variables, and turns advice on properties into advice on flags.
func (e *execution) send(ctx context.Context, client protocol.Client, subject *instance, method string, params protocol.Params) (*protocol.Reply, error) {
	manifests := subject.home.Blueprint.Manifests
	if manifests == nil {
		return client.Call(ctx, method, params)
	}
	properties, err := ordered.DecodeMap(params.Node.Properties)
	if err != nil {
		return nil, err
	}
	files, _ := properties.Get("files").([]any)
	for _, file := range files {
		entry, _ := file.(*ordered.Map)
		for name, value := range manifests.Variables.All() {
			entry.Child("template_variables").Set(name, value)
		}
	}
	if e.takeOwnership {
		properties.Set("take_ownership", true)
		properties.Set("use_if_exists", true)
	}
	if params.Node.Properties, err = ordered.Encode(properties); err != nil {
		return nil, err
	}
	client.Callbacks.GetResource = manifests.Read
	reply, err := client.Call(ctx, method, params)
	if failure, answered := errors.AsType[*protocol.Error](err); answered {
		failure.Message = inFlags(failure.Message)
		if fault.Reason(failure.Data.Reason) == fault.InvalidTemplate {
			failure.Message += templateHint(failure.Message)
		}
	}
	if err == nil {
		for i, change := range reply.Result.Changes {
			reply.Result.Changes[i].Refusal = inFlags(change.Refusal)
		}
	}
	return reply, err
}

func templateHint(message string) string {
	if strings.Contains(message, " is undefined") {
		return "; give it with --var, --var-file or --secret, or pass --template-engine none if the braces are meant for another program"
	}
	return "; if the braces are meant for another program, pass --template-engine none, or put them between {% raw %} and {% endraw %}"
}

// inFlags goes by the plugin's words. TestApplyAdvisesFlagsNotProperties provokes each of them.
func inFlags(message string) string {
	remedy := "; choose another name, or apply with --take-ownership"
	if strings.Contains(message, "already exists, held by ") {
		remedy = "; choose another name, or remove it there, since --take-ownership does not take from another deployment"
	}
	return strings.NewReplacer(
		", and use_if_exists is false; choose another name, or allow its use", remedy,
		"take_ownership does not take from another instance; remove it there, or share it by leaving take_ownership off",
		"--take-ownership does not take from another deployment; remove it there first",
		"or set allow_data_loss", "or pass --allow-data-loss",
		", and strict_variables is on; add it to template_variables or give it a default", "",
		"check its conditions and template_variables, or set allow_empty", "check its conditions and variables, or use uninstall to delete everything",
	).Replace(message)
}
