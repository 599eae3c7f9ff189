tosca_definitions_version: cloudify_dsl_1_4

description: >
  Runs an image from a private registry on AKS, with no az or kubelogin. Give
  the secrets azure_tenant_id, azure_subscription_id, azure_client_id and
  azure_client_secret for a service principal, and registry_username and
  registry_password for an account that may only pull.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  resource_group_name:
    type: string
  cluster_name:
    type: string
  registry:
    description: The registry's host, such as shop.azurecr.io.
    type: string
  image:
    description: The image's name and tag in that registry.
    type: string
    default: web:1
  namespace:
    description: An existing namespace to install into.
    type: string
    default: default
  cloud:
    description: AzureCloud, AzureChinaCloud or AzureUSGovernment.
    type: string
    default: AzureCloud
  login_url:
    description: Replaces the cloud's Entra ID endpoint.
    type: string
    default: ""
  resource_manager_url:
    description: Replaces the cloud's Resource Manager endpoint.
    type: string
    default: ""

dsl_definitions:
  cluster: &cluster
    authentication:
      azure_service_account:
        tenant_id: { get_secret: azure_tenant_id }
        subscription_id: { get_secret: azure_subscription_id }
        client_id: { get_secret: azure_client_id }
        client_secret: { get_secret: azure_client_secret }
        resource_group_name: { get_input: resource_group_name }
        cluster_name: { get_input: cluster_name }
        cloud_environment: { get_input: cloud }
        endpoints_active_directory: { get_input: login_url }
        endpoints_resource_manager: { get_input: resource_manager_url }

node_templates:
  pull_secret:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      client_config: *cluster
      store_secret_data: false
      options:
        namespace: { get_input: namespace }
      file:
        resource_path: pull-secret.yaml
        template_variables:
          registry: { get_input: registry }
          username: { get_secret: registry_username }
          password: { get_secret: registry_password }

  web:
    type: cloudify.nodes.kubernetes.resources.Deployment
    properties:
      client_config: *cluster
      validate_resource_status: true
      options:
        namespace: { get_input: namespace }
      definition:
        metadata:
          name: web
        spec:
          selector:
            matchLabels: { app: web }
          template:
            metadata:
              labels: { app: web }
            spec:
              imagePullSecrets:
                - name: registry
              containers:
                - name: web
                  image: { concat: [{ get_input: registry }, /, { get_input: image }] }
    relationships:
      - type: cloudify.relationships.depends_on
        target: pull_secret

outputs:
  ready_replicas:
    value: { get_attribute: [web, kubernetes, status, ready_replicas] }
