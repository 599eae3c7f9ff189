package auth

import (
	"cmp"
	"slices"
	"strings"
)

// azureCloud is one of Azure's separate installations.
type azureCloud struct {
	// names are those of Azure's CLI, of kubelogin and of the Python SDK.
	names          []string
	login, manager string
}

// azureClouds starts with the default.
var azureClouds = []azureCloud{
	{[]string{"AzureCloud", "AzurePublicCloud", "AZURE_PUBLIC_CLOUD"}, "https://login.microsoftonline.com", "https://management.azure.com"},
	{[]string{"AzureChinaCloud", "AZURE_CHINA_CLOUD"}, "https://login.chinacloudapi.cn", "https://management.chinacloudapi.cn"},
	{[]string{"AzureUSGovernment", "AzureUSGovernmentCloud", "AZURE_US_GOV_CLOUD"}, "https://login.microsoftonline.us", "https://management.usgovcloudapi.net"},
}

const azurePublicResource = "https://management.core.windows.net"

func azureCloudNamed(name string) *azureCloud {
	for i, cloud := range azureClouds {
		if slices.ContainsFunc(cloud.names, func(known string) bool { return strings.EqualFold(known, name) }) {
			return &azureClouds[i]
		}
	}
	return nil
}

// azureAccount is azure_service_account, read and checked.
type azureAccount struct {
	source                                property
	tenant, clientID, clientSecret        string
	username, password                    string
	subscription, group, cluster, profile string
	// cloud is nil when the account does not say. The others are overrides.
	cloud                    *azureCloud
	login, manager, resource string
}

func parseAzureAccount(host Host, source property) (*azureAccount, error) {
	a := &azureAccount{source: source}
	// The Python plugin put these into its environment. Here they are only read.
	variables := source.field("environment_variables")
	either := func(key, variable string) property {
		if !source.field(key).given() && variables.field(variable).given() {
			return variables.field(variable)
		}
		return source.field(key)
	}
	// The last four belong to the Azure plugin's client_config, which users pass whole.
	known := []string{"environment_variables", "password", "china", "cloud_environment", "endpoint_verify",
		"certificate", "thumbprint", "scale_name_separator", "scale_name_suffix_chars"}
	var err error
	if a.password, err = passwordOf(host, either("password", "AZURE_PASSWORD")); err != nil {
		return nil, err
	}
	for _, field := range []struct {
		into          *string
		key, variable string
	}{
		{&a.clientSecret, "client_secret", "AZURE_CLIENT_SECRET"}, {&a.clientID, "client_id", "AZURE_CLIENT_ID"},
		{&a.tenant, "tenant_id", "AZURE_TENANT_ID"}, {&a.username, "username", "AZURE_USERNAME"},
		{&a.subscription, "subscription_id", "AZURE_SUBSCRIPTION_ID"}, {&a.group, "resource_group_name", ""},
		{&a.cluster, "cluster_name", ""}, {&a.profile, "profile_name", ""},
		{&a.login, "endpoints_active_directory", "AZURE_AUTHORITY_HOST"},
		{&a.manager, "endpoints_resource_manager", ""}, {&a.resource, "endpoint_resource", ""},
	} {
		if *field.into, err = either(field.key, field.variable).text(); err != nil {
			return nil, err
		}
		known = append(known, field.key)
	}
	host.Secret(a.clientSecret)
	if !source.field("endpoints_active_directory").given() && a.login != "" && !strings.Contains(a.login, "://") {
		a.login = "https://" + a.login
	}
	slices.Sort(known)
	if err := cmp.Or(source.allowOnly(known...), a.checkCredentials(), a.settleCloud()); err != nil {
		return nil, err
	}
	verify, err := source.field("endpoint_verify").boolean(true)
	if err == nil && !verify {
		host.Warn(source.field("endpoint_verify").name + " is ignored: Azure's certificates are always verified")
	}
	return a, err
}

func (a *azureAccount) checkCredentials() error {
	switch {
	case a.username != "" && a.password != "":
		return nil
	case a.clientSecret == "":
		return a.source.field("client_secret").invalid(
			"is missing; give a service principal's secret, or a username and a password (certificates and managed identities are not supported)")
	case a.clientID == "":
		return a.source.field("client_id").invalid("is missing; give the service principal's application id")
	}
	a.username, a.password = "", ""
	return nil
}

func (a *azureAccount) settleCloud() error {
	china, err := a.source.field("china").boolean(false)
	if err != nil {
		return err
	}
	environment := a.source.field("cloud_environment")
	name, err := environment.text()
	if err != nil {
		return err
	}
	if a.cloud = azureCloudNamed(name); a.cloud == nil && name != "" {
		return environment.invalid("must be AzureCloud, AzureChinaCloud or AzureUSGovernment")
	}
	if inChina := azureCloudNamed("AzureChinaCloud"); china {
		if a.cloud != nil && a.cloud != inChina {
			return environment.invalid("contradicts china: true; remove one")
		}
		a.cloud = inChina
	}
	// The Azure plugin's blueprints spell out the public endpoints, which must not undo the choice of a cloud.
	public := azureClouds[0]
	for _, endpoint := range []struct {
		value        *string
		key, builtIn string
	}{
		{&a.login, "endpoints_active_directory", public.login},
		{&a.manager, "endpoints_resource_manager", public.manager},
		{&a.resource, "endpoint_resource", azurePublicResource},
	} {
		if *endpoint.value == "" || strings.TrimRight(*endpoint.value, "/") == endpoint.builtIn {
			*endpoint.value = ""
		} else if err := checkTokenURL(a.source.field(endpoint.key), *endpoint.value); err != nil {
			return err
		} else if strings.ContainsAny(*endpoint.value, "?#@") {
			return a.source.field(endpoint.key).invalid("must be a URL with no user, password or query")
		}
	}
	a.login, a.manager = strings.TrimRight(a.login, "/"), strings.TrimRight(a.manager, "/")
	for i, cloud := range azureClouds {
		if a.cloud == nil && (a.login == cloud.login || a.manager == cloud.manager) {
			a.cloud = &azureClouds[i]
		}
	}
	return nil
}

// passwordOf keeps spaces, which may belong to a password, and drops the line break that a file adds.
func passwordOf(host Host, source property) (string, error) {
	if _, err := source.text(); err != nil || !source.given() {
		return "", err
	}
	text, _ := source.value.(string)
	text = strings.TrimRight(strings.TrimPrefix(text, "\ufeff"), "\r\n")
	host.Secret(text)
	return text, nil
}
