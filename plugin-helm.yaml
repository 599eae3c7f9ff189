# The Helm plugin's types and defaults. cfy-kube embeds this file, and
# docs/node-types.md is generated from it. Cloudify reads only ASCII, and mixes
# two plugins that declare one name, so no name here is also in plugin.yaml.

plugins:
  helm:
    executor: central_deployment_agent
    package_name: cloudify-helm-plugin
    package_version: '1.0.0'

data_types:
  cloudify.types.helm.ClientConfig:
    description: How to reach a cluster. It takes what the Kubernetes plugin's ClientConfig takes.
    properties:
      configuration:
        type: cloudify.types.helm.ConfigurationVariant
        description: The cluster's address and credentials.
      authentication:
        type: cloudify.types.helm.AuthenticationVariant
        required: false
        description: A cloud account that issues the token.

  cloudify.types.helm.ConfigurationVariant:
    description: The first of the four variants that is set is used. A kubeconfig's own keys may stand here instead.
    properties:
      blueprint_file_name: {type: string, required: false, description: Path of a kubeconfig in the blueprint.}
      manager_file_path: {type: string, required: false, description: Path of a kubeconfig on the machine that runs the plugin.}
      file_content: {required: false, description: "A kubeconfig, as text or a map."}
      api_options: {type: cloudify.types.helm.ApiOptions, required: false, description: An address with a token or certificate.}
      context: {type: string, required: false, description: "The kubeconfig's context, instead of its current one."}
      context_cluster: {type: string, required: false, description: "The kubeconfig's cluster, instead of the context's."}
      context_user: {type: string, required: false, description: "The kubeconfig's user, instead of the context's."}
      apiVersion: &kubeconfig {required: false, description: Part of an inline kubeconfig.}
      kind: *kubeconfig
      preferences: *kubeconfig
      current-context: *kubeconfig
      clusters: *kubeconfig
      contexts: *kubeconfig
      users: *kubeconfig
      extensions: *kubeconfig

  cloudify.types.helm.ApiOptions:
    description: A connection without a kubeconfig.
    properties:
      host: {type: string, required: false, description: URL of the API server.}
      api_key: {type: string, required: false, description: Bearer token.}
      ssl_ca_cert: {type: string, required: false, description: "The server's CA, as PEM, base64 or a path."}
      cert_file: {type: string, required: false, description: "Client certificate, as PEM, base64 or a path."}
      key_file: {type: string, required: false, description: "Client key, as PEM, base64 or a path."}
      verify_ssl: {required: false, description: The server's certificate is checked unless this is false.}
      debug: {type: boolean, required: false, description: "Log each request, with credentials masked."}

  cloudify.types.helm.AuthenticationVariant:
    description: An account that issues the token. Set at most one.
    properties:
      gcp_service_account: {required: false, description: "A Google service account key, as JSON text or a map."}
      azure_service_account: {type: dict, required: false, description: "Azure credentials, with resource_group_name and cluster_name."}
      aws_access_key_id: {type: string, required: false, description: Id of an AWS access key.}
      aws_secret_access_key: {type: string, required: false, description: Its secret.}
      aws_session_token: {type: string, required: false, description: "Its session token, if the key is temporary."}
      aws_default_region: {type: string, required: false, description: "The cluster's region, if the kubeconfig does not say."}
      aws_cluster_name: {type: string, required: false, description: "The EKS cluster's name, if the kubeconfig does not say."}
      aws_role_arn: {type: string, required: false, description: A role to assume.}
      aws_external_id: {type: string, required: false, description: The external id that the role demands.}
      aws_role_session_name: {type: string, required: false, description: Name of the role's session.}
      aws_endpoint_url: {type: string, required: false, description: "URL of STS and EKS, instead of the region's own. The cluster's token is still signed for the region's."}
      openshift: {type: dict, required: false, description: "A username and a password, for OpenShift's OAuth server."}

  cloudify.types.helm.HelmConfig:
    description: Where the helm program is. None is run, since Helm is built in.
    properties:
      executable_path: {type: string, default: '', required: false, description: Accepted and ignored.}

  cloudify.types.helm.ReleaseConfig:
    description: A release, its chart and its values.
    properties:
      name: {type: string, description: Name of the release.}
      chart: {type: string, description: "A folder or archive in the blueprint, REPO/NAME, an archive's URL, or an oci:// reference."}
      values_file: {type: string, required: false, description: Path of a file of values in the blueprint.}
      values: {type: dict, required: false, description: "Values as a map, laid over values_file."}
      set_values: {default: [], description: "A list of {name, value}, laid over the other values."}
      flags: {default: [], description: "Helm's flags, as a list of {name, value}. A switch needs no value. Without the flag namespace, that of the kubeconfig's context is used."}

  cloudify.types.helm.RepoConfig:
    description: A chart repository.
    properties:
      name: {type: string, description: The REPO of a chart named REPO/NAME.}
      repo_url: {type: string, description: URL of the folder that holds index.yaml.}
      flags: {default: [], description: "Flags of helm repo add, such as username and password, as a list of {name, value}."}

  cloudify.types.helm.RegistryConfig:
    description: An OCI registry.
    properties:
      host: {type: string, required: false, description: "The registry's host, with its port if it has one."}
      ecr: {type: dict, default: {}, required: false, description: "For Amazon ECR: aws_config, with an access key and a region, and registry_id."}
      flags: {default: [], description: "Flags of helm registry login, such as username and password, as a list of {name, value}."}

node_types:
  cloudify.nodes.helm.Binary:
    derived_from: cloudify.nodes.SoftwareComponent
    properties:
      helm_config: &helm_config {type: cloudify.types.helm.HelmConfig, description: Accepted and ignored.}
      use_existing_resource: {type: boolean, default: false, description: Accepted and ignored.}
      installation_source: {type: string, default: '', description: "Accepted and ignored: nothing is downloaded."}
      max_sleep_time: {type: integer, default: 300, description: Accepted and ignored.}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: helm.cloudify_helm.tasks.install_binary
        poststart: helm.cloudify_helm.tasks.check_status_binary
        delete: helm.cloudify_helm.tasks.uninstall_binary
      cloudify.interfaces.validation:
        check_status: helm.cloudify_helm.tasks.check_status_binary
        check_drift: helm.cloudify_helm.tasks.check_status_binary

  cloudify.nodes.helm.Repo:
    derived_from: cloudify.nodes.Root
    properties:
      helm_config: *helm_config
      use_external_resource: {type: boolean, default: false, description: "Accepted, and without effect: a repository is kept nowhere but in its node."}
      resource_config: {type: cloudify.types.helm.RepoConfig, description: The repository. Every Release of the deployment may use it.}
      max_sleep_time: &patience {type: integer, default: 300, description: Seconds that an operation may take.}
    interfaces:
      cloudify.interfaces.lifecycle:
        start:
          implementation: helm.cloudify_helm.tasks.add_repo
          inputs: &more_flags
            flags: &flags {default: [], description: "More flags, after those of resource_config."}
        delete:
          implementation: helm.cloudify_helm.tasks.remove_repo
          inputs: *more_flags
        check_drift: helm.cloudify_helm.tasks.repo_check_drift
      cloudify.interfaces.validation:
        check_status: helm.cloudify_helm.tasks.repo_list
        check_drift: helm.cloudify_helm.tasks.repo_list
      helm:
        update_repo:
          implementation: helm.cloudify_helm.tasks.update_repo
          inputs: *more_flags

  cloudify.nodes.helm.Registry:
    derived_from: cloudify.nodes.Root
    properties:
      helm_config: *helm_config
      resource_config: {type: cloudify.types.helm.RegistryConfig, description: The registry. Every Release of the deployment may use it.}
      max_sleep_time: *patience
    interfaces:
      cloudify.interfaces.lifecycle:
        create:
          implementation: helm.cloudify_helm.tasks.registry_login
          inputs: *more_flags
        delete:
          implementation: helm.cloudify_helm.tasks.registry_logout
          inputs: *more_flags
      cloudify.interfaces.validation:
        check_status: helm.cloudify_helm.tasks.check_ecr_status

  cloudify.nodes.helm.Release:
    derived_from: cloudify.nodes.Root
    properties:
      helm_config: *helm_config
      client_config:
        type: cloudify.types.helm.ClientConfig
        required: false
        description: How to reach the cluster. A relationship to a Master or a shared cluster replaces it.
      resource_config: {type: cloudify.types.helm.ReleaseConfig, description: The release.}
      use_external_resource: {type: boolean, default: false, description: Use a release that exists. It is never changed or uninstalled.}
      take_ownership: {type: boolean, default: false, description: "Upgrade a release that is already there, and uninstall it with the node."}
      allow_data_loss: {type: boolean, default: false, description: "Let an update remove or replace a Namespace, CRD, claim or volume, with the data in it."}
      max_sleep_time: {type: integer, default: 900, description: Seconds that Helm may wait for hooks and for objects to be ready.}
    interfaces:
      cloudify.interfaces.lifecycle:
        start:
          implementation: helm.cloudify_helm.tasks.install_release
          inputs: *more_flags
        poststart: helm.cloudify_helm.tasks.check_release_status
        update: helm.cloudify_helm.tasks.update_release
        heal: helm.cloudify_helm.tasks.heal_release
        check_drift: helm.cloudify_helm.tasks.check_release_drift
        delete:
          implementation: helm.cloudify_helm.tasks.uninstall_release
          inputs: *more_flags
      cloudify.interfaces.validation:
        check_status: helm.cloudify_helm.tasks.check_release_status
        check_drift: helm.cloudify_helm.tasks.check_release_drift
      helm:
        upgrade_release:
          implementation: helm.cloudify_helm.tasks.upgrade_release
          inputs:
            chart: &chart {default: '', description: "The chart, instead of the node's."}
            flags: *flags
            set_values: &set_values {default: [], description: "Values to set, as a list of {name, value}."}
            values_file: &values_file {type: string, default: '', description: Path of a file of values.}
        pull:
          implementation: helm.cloudify_helm.tasks.pull_chart
          inputs: &transfer {chart: *chart, flags: *flags}
        push:
          implementation: helm.cloudify_helm.tasks.push_chart
          inputs: *transfer

relationships:
  cloudify.helm.relationships.run_on_host:
    derived_from: cloudify.relationships.connected_to
    source_interfaces:
      cloudify.interfaces.relationship_lifecycle:
        preconfigure: helm.cloudify_helm.tasks.inject_env_properties
  cloudify.relationships.helm.connected_to_shared_cluster: {derived_from: cloudify.relationships.connected_to}

workflows:
  upgrade_release:
    mapping: helm.cloudify_helm.workflows.upgrade_release
    parameters:
      node_instance_id: {type: string, default: '', description: The Release's instance. It may be left out if the deployment has only one.}
      chart: *chart
      flags: *flags
      set_values: *set_values
      values_file: *values_file
  update_repositories:
    mapping: helm.cloudify_helm.workflows.update_repositories
    parameters:
      node_instance_id: {type: string, default: '', description: The Repo's instance. Without it every Repo is refreshed.}
      flags: *flags

# The rest is left out for DSL 1_3, whose managers may not know labels.
blueprint_labels: &labels
  obj-type: {values: [helm]}
labels: *labels
