tosca_definitions_version: cloudify_dsl_1_4

description: >
  Connects to Google Kubernetes Engine, with no gcloud installed. Give the secrets
  kubeconfig, as `gcloud container clusters get-credentials` wrote it, and
  gcp_service_account, a service account's JSON key. The key takes the place of
  the kubeconfig's user.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace:
    description: An existing namespace to install into.
    type: string
    default: default

node_templates:
  settings:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      client_config:
        configuration:
          file_content: { get_secret: kubeconfig }
        authentication:
          gcp_service_account: { get_secret: gcp_service_account }
      options:
        namespace: { get_input: namespace }
      definition:
        metadata:
          name: gke
        data:
          connected_with: a Google service account

outputs:
  uid:
    description: The id that the cluster gave to the ConfigMap.
    value: { get_attribute: [settings, kubernetes, metadata, uid] }
