# The Kubernetes plugin's types and defaults. cfy-kube embeds this file, and
# docs/node-types.md is generated from it. Cloudify reads only ASCII.

plugins:
  kubernetes:
    executor: central_deployment_agent
    package_name: cloudify-kubernetes-plugin
    package_version: '3.0.0'

data_types:
  cloudify.kubernetes.types.ClientConfig:
    description: How to reach a cluster.
    properties: &connection
      configuration:
        type: cloudify.kubernetes.types.ConfigurationVariant
        description: The cluster's address and credentials.
      authentication:
        type: cloudify.kubernetes.types.AuthenticationVariant
        required: false
        description: A cloud account that issues the token.

  cloudify.kubernetes.types.ConfigurationVariant:
    description: The first of the four variants that is set is used. A kubeconfig's own keys may stand here instead.
    properties:
      blueprint_file_name: {type: string, required: false, description: Path of a kubeconfig in the blueprint.}
      manager_file_path: {type: string, required: false, description: Path of a kubeconfig on the machine that runs the plugin.}
      file_content: {required: false, description: "A kubeconfig, as text or a map."}
      api_options: {type: cloudify.kubernetes.types.ApiOptions, required: false, description: An address with a token or certificate.}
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

  cloudify.kubernetes.types.ApiOptions:
    description: A connection without a kubeconfig.
    properties:
      host: {type: string, required: false, description: URL of the API server.}
      api_key: {type: string, required: false, description: Bearer token.}
      ssl_ca_cert: {type: string, required: false, description: "The server's CA, as PEM, base64 or a path."}
      cert_file: {type: string, required: false, description: "Client certificate, as PEM, base64 or a path."}
      key_file: {type: string, required: false, description: "Client key, as PEM, base64 or a path."}
      verify_ssl: {required: false, description: The server's certificate is checked unless this is false.}
      debug: {type: boolean, required: false, description: "Log each request, with credentials masked."}

  cloudify.kubernetes.types.AuthenticationVariant:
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

  cloudify.kubernetes.types.Options:
    description: Options of the API calls.
    properties:
      namespace: {type: string, default: default, description: Namespace of the objects that name none.}
      grace_period_seconds: {type: integer, required: false, description: Seconds that an object gets to stop when it is deleted.}
      propagation_policy: {type: string, required: false, description: "What deletion does to dependents: Foreground, Background or Orphan."}
      group: {type: string, required: false, description: API group of a custom object.}
      version: {type: string, required: false, description: API version of a custom object.}
      plural: {type: string, required: false, description: Plural resource name of a custom object.}

  cloudify.kubernetes.types.CustomObjectsOptions:
    derived_from: cloudify.kubernetes.types.Options
    description: Options of a custom object. What is left out is asked of the server.

  cloudify.kubernetes.types.FileResource:
    description: Manifests in the blueprint, at a URL or in git.
    properties:
      resource_path: {type: string, required: false, description: "A file or folder of the blueprint, an http(s) URL, or git::URL//PATH?ref=REF."}
      target_path: {type: string, required: false, description: Accepted and ignored.}
      template_variables: {required: false, description: A map of the template's variables.}
      template_engine: {type: string, default: jinja, description: "jinja, pongo2 or none."}
      strict_variables: {type: boolean, default: false, description: "Printing an undefined variable is an error, not a warning."}
      overrides: {type: list, default: [], description: "Changes laid over the manifest. An entry has a target and a patch, or is an assignment in Python's spelling."}
      checksum: {type: string, required: false, description: "For a URL: sha256:HEX or sha512:HEX of its content."}
      headers: {required: false, description: "For a URL: a map of HTTP headers, sent to its host alone."}
      ca_cert: {type: string, required: false, description: "For a URL, or git over https: the server's authority, in PEM."}
      username: {type: string, required: false, description: "For git over http(s): the token's user."}
      token: {type: string, required: false, description: "For git over http(s): a token or password."}
      ssh_key: {type: string, required: false, description: "For git over ssh: the text of a private key."}
      ssh_key_passphrase: {type: string, required: false, description: That key's passphrase.}
      known_hosts: {type: string, required: false, description: "For git over ssh: the server's lines of a known_hosts file."}

  cloudify.kubernetes.types.ApiMapping:
    description: The API resource, in the names of the Python Kubernetes client.
    properties:
      create: &call {type: cloudify.kubernetes.types.ApiMappingEntry, required: false, description: The call for this action.}
      read: *call
      update: *call
      delete: *call

  cloudify.kubernetes.types.ApiMappingEntry:
    description: One call of the Python Kubernetes client.
    properties:
      api: {type: string, required: false, description: "Its class, such as CoreV1Api."}
      method: {type: string, required: false, description: "Its method, such as create_namespaced_pod."}
      payload: {type: string, required: false, description: "Its model, such as V1Pod."}

  # No node type here uses the definition types, since a property with a data
  # type cannot be a string. Blueprints' own types do.
  cloudify.kubernetes.types.AbstractResource:
    properties:
      apiVersion: {type: string, default: v1}
      kind: &text {type: string, required: false}
      metadata: &map {default: {}}
  cloudify.kubernetes.types.ResourceDefinition:
    derived_from: &abstract cloudify.kubernetes.types.AbstractResource
    properties: {spec: *map}
  cloudify.kubernetes.types.ConfigClassResourceDefinition:
    derived_from: cloudify.kubernetes.types.ResourceDefinition
    properties: {data: *map, binaryData: &any {required: false}, immutable: *any}
  cloudify.kubernetes.types.SecretDefinition:
    derived_from: *abstract
    properties: {type: *text, data: *map, stringData: *map, immutable: *any}
  cloudify.kubernetes.types.RoleDefinition:
    derived_from: *abstract
    properties: {rules: &list {default: []}}
  cloudify.kubernetes.types.ClusterRoleDefinition:
    derived_from: cloudify.kubernetes.types.RoleDefinition
    properties: {aggregationRule: *any}
  cloudify.kubernetes.types.RoleBindingDefinition:
    derived_from: *abstract
    properties: {roleRef: *map, subjects: *list}
  cloudify.kubernetes.types.ServiceAccountDefinition:
    derived_from: *abstract
    properties:
      automountServiceAccountToken: {type: boolean, default: false}
      imagePullSecrets: *list
      secrets: *list
  cloudify.kubernetes.types.StorageClassResourceDefinition:
    derived_from: *abstract
    properties: {parameters: *any, provisioner: *any, reclaimPolicy: *any, volumeBindingMode: *any,
      allowVolumeExpansion: *any, allowedTopologies: *any, mountOptions: *any}

# Each type has a child with the older spelling, and parents are named in that one.
node_types:
  cloudify.nodes.kubernetes.Master:
    derived_from: cloudify.nodes.Root
    properties: *connection
    interfaces:
      cloudify.interfaces.lifecycle:
        # Without these two, Cloudify would reinstall the node, and so delete what kube_run and kube_expose made.
        update: kubernetes.cloudify_kubernetes.tasks.master_keep
        heal: kubernetes.cloudify_kubernetes.tasks.master_keep
        delete: kubernetes.cloudify_kubernetes.tasks.master_delete
      cloudify.interfaces.kubernetes:
        kube_run: kubernetes.cloudify_kubernetes.tasks.kube_run
        kube_expose: kubernetes.cloudify_kubernetes.tasks.kube_expose
        kube_stop: kubernetes.cloudify_kubernetes.tasks.kube_stop
        kube_delete: kubernetes.cloudify_kubernetes.tasks.kube_delete
  cloudify.kubernetes.nodes.Master: {derived_from: cloudify.nodes.kubernetes.Master}
  cloudify.kubernetes.Master:
    derived_from: cloudify.kubernetes.nodes.Master
    properties:
      install: &installer {type: boolean, default: false, description: Must be false.}
      install_docker: *installer
      master_port: {default: 8080, description: &ignored Accepted and ignored.}
      ssh_username: &unused {required: false, description: *ignored}
      ssh_password: *unused
      ssh_keyfilename: *unused
      ssh_port: *unused

  cloudify.nodes.kubernetes.resources.ResourceBase:
    derived_from: cloudify.nodes.Root
    properties:
      client_config:
        type: cloudify.kubernetes.types.ClientConfig
        required: false
        description: How to reach the cluster. A relationship to a Master replaces it.
      options: {type: cloudify.kubernetes.types.Options, description: Options of the API calls.}
      use_external_resource: {type: boolean, default: false, description: Use an object that exists. It is never changed or deleted.}
      create_if_missing: {type: boolean, default: false, description: Create an external object that is absent. It is kept at uninstall.}
      use_if_exists: {type: boolean, default: true, description: "Use an object that is already there, rather than fail."}
      take_ownership: {type: boolean, default: false, description: "Apply the definition to an object that is already there, and delete it at uninstall."}
      allow_node_redefinition: {type: boolean, default: true, description: &redefinition "Accepted, and without effect: an update may always rename objects."}
      timeout: &timeout {type: float, required: false, description: Seconds from an operation's first attempt until its wait fails.}
      wait_for:
        type: list
        default: []
        description: More to wait for. An entry has a condition, or a jsonpath with an optional value; kind and name narrow it.
      prune: {type: boolean, default: true, description: "On update, delete what the definition no longer holds. If false, it stays until uninstall."}
      allow_empty: {type: boolean, default: false, description: "Accept files that render no object, and so prune everything."}
      allow_data_loss: {type: boolean, default: false, description: "Let an update prune or replace a Namespace, CRD, claim or volume, with the data in it."}
      replace_on_immutable: {type: boolean, default: false, description: Delete and recreate an object when an immutable field changes.}
      ignore_fields:
        type: list
        default: []
        description: Fields set at creation, then left to others. An entry is a path such as spec.replicas, or has kind, name and path.
      store_secret_data: {type: boolean, default: true, description: Keep the values of Secrets in runtime properties.}
      wait_for_ingress_address: {type: boolean, default: false, description: An Ingress is ready only once it has an address.}
      concurrency: &concurrency {type: integer, default: 16, description: Requests in flight at once.}
  cloudify.kubernetes.resources.ResourceBase: {derived_from: cloudify.nodes.kubernetes.resources.ResourceBase}

  cloudify.nodes.kubernetes.resources.ResourceWithValidateStatus:
    derived_from: cloudify.kubernetes.resources.ResourceBase
    properties:
      validate_resource_status: {type: boolean, default: false, description: &wait Wait until the objects are ready.}
  cloudify.kubernetes.resources.ResourceWithValidateStatus: {derived_from: cloudify.nodes.kubernetes.resources.ResourceWithValidateStatus}

  cloudify.nodes.kubernetes.resources.BlueprintDefinedResource:
    derived_from: cloudify.kubernetes.resources.ResourceWithValidateStatus
    properties:
      definition: {default: {}, description: "The object, as a map or as YAML or JSON text. The node's type gives a missing kind and apiVersion."}
      # Blueprints declare Job and the like themselves, with an api_mapping, and an import replaces those.
      api_mapping: {required: false, description: &mapping "The API resource to use, as an ApiMapping. Without it, the kind decides."}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.resource_create
        poststart: kubernetes.cloudify_kubernetes.tasks.resource_read
        pull: kubernetes.cloudify_kubernetes.tasks.resource_read
        update: kubernetes.cloudify_kubernetes.tasks.resource_update
        delete: kubernetes.cloudify_kubernetes.tasks.resource_delete
        check_drift: kubernetes.cloudify_kubernetes.tasks.resource_read_check_drift
        heal: kubernetes.cloudify_kubernetes.tasks.resource_heal
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.resource_read_check_status
        check_drift: kubernetes.cloudify_kubernetes.tasks.resource_read_check_drift
  cloudify.kubernetes.resources.BlueprintDefinedResource: {derived_from: cloudify.nodes.kubernetes.resources.BlueprintDefinedResource}

  cloudify.nodes.kubernetes.resources.CustomBlueprintDefinedResource:
    derived_from: &inline cloudify.kubernetes.resources.BlueprintDefinedResource
    properties:
      api_mapping: {type: cloudify.kubernetes.types.ApiMapping, description: *mapping}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.custom_resource_create
        delete: kubernetes.cloudify_kubernetes.tasks.custom_resource_delete
        check_drift: kubernetes.cloudify_kubernetes.tasks.custom_check_drift
        heal: kubernetes.cloudify_kubernetes.tasks.custom_resource_heal
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.custom_check_status
        check_drift: kubernetes.cloudify_kubernetes.tasks.custom_check_drift
  cloudify.kubernetes.resources.CustomBlueprintDefinedResource: {derived_from: cloudify.nodes.kubernetes.resources.CustomBlueprintDefinedResource}

  cloudify.nodes.kubernetes.resources.CustomObject:
    derived_from: *inline
    properties:
      options: {type: cloudify.kubernetes.types.CustomObjectsOptions, description: Options of the API calls.}
  cloudify.kubernetes.resources.CustomObject: {derived_from: cloudify.nodes.kubernetes.resources.CustomObject}

  cloudify.nodes.kubernetes.resources.FileDefinedResource:
    derived_from: cloudify.kubernetes.resources.ResourceWithValidateStatus
    properties:
      file: {type: cloudify.kubernetes.types.FileResource, description: The manifest. It may hold many objects.}
      allow_node_redefinition: &fixed {type: boolean, default: false, description: *redefinition}
      validate_resource_status:
        description: Wait until the objects are ready. Off by default in a DSL 1_3 blueprint.
        default: true # from DSL 1_4
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.file_resource_create
        poststart: kubernetes.cloudify_kubernetes.tasks.file_resource_read
        pull: kubernetes.cloudify_kubernetes.tasks.file_resource_read
        update: kubernetes.cloudify_kubernetes.tasks.file_resource_update
        delete: kubernetes.cloudify_kubernetes.tasks.file_resource_delete
        check_drift: kubernetes.cloudify_kubernetes.tasks.file_resource_check_drift
        heal: kubernetes.cloudify_kubernetes.tasks.file_resource_heal
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.file_resource_check_status
        check_drift: kubernetes.cloudify_kubernetes.tasks.file_resource_check_drift
  cloudify.kubernetes.resources.FileDefinedResource: {derived_from: cloudify.nodes.kubernetes.resources.FileDefinedResource}

  cloudify.nodes.kubernetes.resources.MultipleFileDefinedResources:
    derived_from: cloudify.kubernetes.resources.ResourceWithValidateStatus
    properties:
      files: {description: "A list of manifests, each with the fields of a FileResource."}
      allow_node_redefinition: *fixed
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_create
        poststart: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_read
        pull: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_read
        update: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_update
        delete: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_delete
        check_drift: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_check_drift
        heal: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_heal
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_check_status
        check_drift: kubernetes.cloudify_kubernetes.tasks.multiple_file_resource_check_drift
  cloudify.kubernetes.resources.MultipleFileDefinedResources: {derived_from: cloudify.nodes.kubernetes.resources.MultipleFileDefinedResources}

  cloudify.nodes.kubernetes.resources.Deployment: &awaited
    derived_from: *inline
    properties:
      validate_resource_status: {default: true, description: *wait}
  cloudify.kubernetes.resources.Deployment: {derived_from: cloudify.nodes.kubernetes.resources.Deployment}
  cloudify.nodes.kubernetes.resources.Job: *awaited
  cloudify.kubernetes.resources.Job: {derived_from: cloudify.nodes.kubernetes.resources.Job}
  cloudify.nodes.kubernetes.resources.PersistentVolume: *awaited
  cloudify.kubernetes.resources.PersistentVolume: {derived_from: cloudify.nodes.kubernetes.resources.PersistentVolume}
  cloudify.nodes.kubernetes.resources.PersistentVolumeClaim: *awaited
  cloudify.kubernetes.resources.PersistentVolumeClaim: {derived_from: cloudify.nodes.kubernetes.resources.PersistentVolumeClaim}
  cloudify.nodes.kubernetes.resources.Pod: *awaited
  cloudify.kubernetes.resources.Pod: {derived_from: cloudify.nodes.kubernetes.resources.Pod}
  cloudify.nodes.kubernetes.resources.ReplicaSet: *awaited
  cloudify.kubernetes.resources.ReplicaSet: {derived_from: cloudify.nodes.kubernetes.resources.ReplicaSet}
  cloudify.nodes.kubernetes.resources.ReplicationController: *awaited
  cloudify.kubernetes.resources.ReplicationController: {derived_from: cloudify.nodes.kubernetes.resources.ReplicationController}
  cloudify.nodes.kubernetes.resources.Service: *awaited
  cloudify.kubernetes.resources.Service: {derived_from: cloudify.nodes.kubernetes.resources.Service}

  cloudify.nodes.kubernetes.resources.ConfigMap: &plain {derived_from: *inline}
  cloudify.kubernetes.resources.ConfigMap: {derived_from: cloudify.nodes.kubernetes.resources.ConfigMap}
  cloudify.nodes.kubernetes.resources.ClusterRoleBinding: *plain
  cloudify.kubernetes.resources.ClusterRoleBinding: {derived_from: cloudify.nodes.kubernetes.resources.ClusterRoleBinding}
  cloudify.nodes.kubernetes.resources.CronJob: *plain
  cloudify.kubernetes.resources.CronJob: {derived_from: cloudify.nodes.kubernetes.resources.CronJob}
  cloudify.nodes.kubernetes.resources.CustomResourceDefinition: *plain
  cloudify.kubernetes.resources.CustomResourceDefinition: {derived_from: cloudify.nodes.kubernetes.resources.CustomResourceDefinition}
  cloudify.nodes.kubernetes.resources.DaemonSet: *plain
  cloudify.kubernetes.resources.DaemonSet: {derived_from: cloudify.nodes.kubernetes.resources.DaemonSet}
  cloudify.nodes.kubernetes.resources.HorizontalPodAutoscaler: *plain
  cloudify.kubernetes.resources.HorizontalPodAutoscaler: {derived_from: cloudify.nodes.kubernetes.resources.HorizontalPodAutoscaler}
  cloudify.nodes.kubernetes.resources.Ingress: *plain
  cloudify.kubernetes.resources.Ingress: {derived_from: cloudify.nodes.kubernetes.resources.Ingress}
  cloudify.nodes.kubernetes.resources.Namespace: *plain
  cloudify.kubernetes.resources.Namespace: {derived_from: cloudify.nodes.kubernetes.resources.Namespace}
  cloudify.nodes.kubernetes.resources.NetworkPolicy: *plain
  cloudify.kubernetes.resources.NetworkPolicy: {derived_from: cloudify.nodes.kubernetes.resources.NetworkPolicy}
  cloudify.nodes.kubernetes.resources.Node: *plain
  cloudify.kubernetes.resources.Node: {derived_from: cloudify.nodes.kubernetes.resources.Node}
  cloudify.nodes.kubernetes.resources.PodDisruptionBudget: *plain
  cloudify.kubernetes.resources.PodDisruptionBudget: {derived_from: cloudify.nodes.kubernetes.resources.PodDisruptionBudget}
  cloudify.nodes.kubernetes.resources.PodSecurityPolicy: *plain
  cloudify.kubernetes.resources.PodSecurityPolicy: {derived_from: cloudify.nodes.kubernetes.resources.PodSecurityPolicy}
  cloudify.nodes.kubernetes.resources.Role: *plain
  cloudify.kubernetes.resources.Role: {derived_from: cloudify.nodes.kubernetes.resources.Role}
  cloudify.nodes.kubernetes.resources.RoleBinding: *plain
  cloudify.kubernetes.resources.RoleBinding: {derived_from: cloudify.nodes.kubernetes.resources.RoleBinding}
  cloudify.nodes.kubernetes.resources.Secret: *plain
  cloudify.kubernetes.resources.Secret: {derived_from: cloudify.nodes.kubernetes.resources.Secret}
  cloudify.nodes.kubernetes.resources.ServiceAccount: *plain
  cloudify.kubernetes.resources.ServiceAccount: {derived_from: cloudify.nodes.kubernetes.resources.ServiceAccount}
  cloudify.nodes.kubernetes.resources.StatefulSet: *plain
  cloudify.kubernetes.resources.StatefulSet: {derived_from: cloudify.nodes.kubernetes.resources.StatefulSet}
  cloudify.nodes.kubernetes.resources.StorageClass: *plain
  cloudify.kubernetes.resources.StorageClass: {derived_from: cloudify.nodes.kubernetes.resources.StorageClass}
  cloudify.nodes.kubernetes.resources.ClusterRole: {derived_from: cloudify.kubernetes.resources.Role}
  cloudify.kubernetes.resources.ClusterRole: {derived_from: cloudify.nodes.kubernetes.resources.ClusterRole}

  cloudify.nodes.kubernetes.resources.Microservice:
    derived_from: cloudify.kubernetes.resources.ResourceWithValidateStatus
    properties:
      name: {type: string, default: '', description: Name of the Deployment and the Service.}
      image: {type: string, default: '', description: "The image to run. Set exactly one of image, config, config_path and config_files."}
      port: {type: integer, required: false, description: The Service's port.}
      target_port: {type: integer, required: false, description: "The container's port, if it is not port."}
      protocol: {type: string, default: TCP, description: "TCP, UDP or SCTP."}
      replicas: {type: integer, default: 1, description: Number of Pods.}
      run_overrides: {default: '', description: "A JSON merge patch for the Deployment, as text or a map."}
      expose_overrides: {default: '', description: The same for the Service.}
      config: {default: {}, description: "An object, a list of objects, or YAML text."}
      config_path: {type: string, default: '', description: Path of a manifest. It is no template.}
      config_overrides: {default: [], description: "Changes laid over config_path, as in a FileResource's overrides."}
      config_files: {type: list, default: [], description: "Several manifests. An entry has file, and may have overrides."}
      validate_resource_status: {default: true, description: *wait}
      ssh_username: *unused
      ssh_password: *unused
      ssh_keyfilename: *unused
      ssh_port: *unused
    interfaces:
      cloudify.interfaces.lifecycle:
        create: kubernetes.cloudify_kubernetes.tasks.resource_create
        poststart: kubernetes.cloudify_kubernetes.tasks.resource_read
        pull: kubernetes.cloudify_kubernetes.tasks.resource_read
        update: kubernetes.cloudify_kubernetes.tasks.resource_update
        delete: kubernetes.cloudify_kubernetes.tasks.resource_delete
        check_drift: kubernetes.cloudify_kubernetes.tasks.resource_read_check_drift
        heal: kubernetes.cloudify_kubernetes.tasks.resource_heal
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.resource_read_check_status
        check_drift: kubernetes.cloudify_kubernetes.tasks.resource_read_check_drift
  cloudify.kubernetes.resources.Microservice: {derived_from: cloudify.nodes.kubernetes.resources.Microservice}
  cloudify.kubernetes.Microservice: {derived_from: cloudify.kubernetes.resources.Microservice}

  cloudify.nodes.kubernetes.resources.SharedCluster:
    derived_from: cloudify.nodes.SharedResource
    properties:
      client_config:
        type: cloudify.kubernetes.types.ClientConfig
        required: false
        description: How to reach the cluster, to make the account whose token related nodes use.
      options: {type: cloudify.kubernetes.types.Options, description: Options of the API calls.}
      timeout: *timeout
      concurrency: *concurrency
      allow_data_loss: {type: boolean, default: false, description: Let Cloudify reinstall the node after a failed update or heal.}
    interfaces:
      cloudify.interfaces.lifecycle:
        configure: kubernetes.cloudify_kubernetes.tasks.refresh_config
        start: kubernetes.cloudify_kubernetes.tasks.create_token
        poststart: kubernetes.cloudify_kubernetes.tasks.read_token
        pull: kubernetes.cloudify_kubernetes.tasks.read_token
        update: kubernetes.cloudify_kubernetes.tasks.token_update
        prestop: kubernetes.cloudify_kubernetes.tasks.refresh_config
        stop: kubernetes.cloudify_kubernetes.tasks.delete_token
        check_drift: kubernetes.cloudify_kubernetes.tasks.token_check_drift
        heal: kubernetes.cloudify_kubernetes.tasks.token_heal
      cloudify.interfaces.validation:
        check_status: kubernetes.cloudify_kubernetes.tasks.get_token_status
        check_drift: kubernetes.cloudify_kubernetes.tasks.token_check_drift
  cloudify.kubernetes.resources.SharedCluster: {derived_from: cloudify.nodes.kubernetes.resources.SharedCluster}

relationships:
  cloudify.relationships.kubernetes.managed_by_master: {derived_from: cloudify.relationships.connected_to}
  cloudify.kubernetes.relationships.managed_by_master: {derived_from: cloudify.relationships.kubernetes.managed_by_master}
  cloudify.kubernetes.relationships.connected_to_master: {derived_from: cloudify.kubernetes.relationships.managed_by_master}
  cloudify.relationships.kubernetes.connected_to_shared_cluster: {derived_from: cloudify.relationships.connected_to}

workflows:
  update_resource_definition:
    mapping: kubernetes.cloudify_kubernetes.workflows.update_resource_definition
    parameters:
      node_instance_id: {type: string, description: The node instance to change.}
      resource_definition_changes: {description: "What to merge into its definition: a map, JSON, YAML or a Python literal."}
  refresh_and_store_token:
    mapping: kubernetes.cloudify_kubernetes.workflows.refresh_and_store_token
    parameters:
      kubernetes_cluster_node_instance_id: {type: string, default: eks_cluster, description: The cluster's node or instance.}
      deployment_capability_name: {type: string, default: connection_details, description: The capability whose file_content is the kubeconfig.}
      service_account_node_instance_id: {type: string, default: new_service_account, description: The ServiceAccount's node or instance.}
      secret_token_node_instance_id: {type: string, default: secret, description: The token Secret's node or instance.}
      store_token_and_kubeconfig_id: {type: string, default: store_token_and_kubeconfig, description: The node or instance that stores the token.}
  kube_run:
    mapping: kubernetes.cloudify_kubernetes.workflows.kube_run
    parameters:
      master: &kube_master {type: string, description: The Master's node or instance.}
      name: {type: string, description: The Deployment's name.}
      image: {type: string, description: The image to run.}
      port: {type: integer, default: -1, description: The container's port; -1 for none.}
      replicas: {type: integer, default: 1, description: How many Pods.}
      labels: {default: '', description: "A map, or KEY=VALUE pairs with commas between. By default run=NAME."}
      env: {default: '', description: "Environment variables, written like labels."}
      command: {default: '', description: A list that replaces the image's entry point.}
      args: {default: '', description: A list of arguments.}
      wait: &kube_wait {type: boolean, default: false, description: Wait until the object is ready.}
      namespace: &kube_namespace {type: string, default: default, description: The object's namespace.}
      overrides: &kube_overrides {default: '', description: "A JSON merge patch for the new object, as text or a map."}
      dry_run: &kube_dry_run {type: boolean, default: false, description: "Say what would be done, and change nothing."}
      ssh_user: &kube_ssh {default: '', description: "Accepted, and without effect."}
      ssh_keyfilename: *kube_ssh
  kube_expose:
    mapping: kubernetes.cloudify_kubernetes.workflows.kube_expose
    parameters:
      master: *kube_master
      name: {type: string, description: The object to expose.}
      resource: &kube_resource {type: string, description: "The object's kind, such as deployment."}
      port: {type: integer, default: -1, description: The Service's port; -1 for all of the object's.}
      target_port: {default: -1, description: "The container's port, by number or name; -1 for the same as port."}
      protocol: {type: string, default: '', description: "TCP, UDP or SCTP. By default the object's, or else TCP."}
      service_name: {type: string, default: '', description: The Service's name. By default the object's.}
      type: {type: string, default: '', description: "ClusterIP, NodePort or LoadBalancer."}
      selector: {default: '', description: The Pods' labels. By default the object's selector.}
      labels: {default: '', description: The Service's labels. By default the object's.}
      wait: *kube_wait
      namespace: *kube_namespace
      overrides: *kube_overrides
      dry_run: *kube_dry_run
      ssh_user: *kube_ssh
      ssh_keyfilename: *kube_ssh
  kube_stop:
    mapping: kubernetes.cloudify_kubernetes.workflows.kube_stop
    parameters: &kube_removal
      master: *kube_master
      name: {type: string, default: '', description: The object. Leave it out with all or selector.}
      resource: *kube_resource
      all: {type: boolean, default: false, description: All of that kind and namespace that kube_run or kube_expose made through this Master.}
      selector: {default: '', description: Those of them that match this label selector.}
      grace_period: {type: integer, default: -1, description: Seconds that a Pod gets to end; -1 for its own.}
      allow_data_loss: {type: boolean, default: false, description: "Consent to deleting a Namespace, CRD, claim or volume."}
      namespace: *kube_namespace
      overrides: {default: '', description: "DeleteOptions, as JSON text or a map: gracePeriodSeconds and propagationPolicy."}
      dry_run: *kube_dry_run
      ssh_user: *kube_ssh
      ssh_keyfilename: *kube_ssh
  kube_delete:
    mapping: kubernetes.cloudify_kubernetes.workflows.kube_delete
    parameters: *kube_removal

# The rest is left out for DSL 1_3, whose managers may not know labels.
blueprint_labels: &labels
  obj-type: {values: [kubernetes]}
labels: *labels
