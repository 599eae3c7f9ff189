tosca_definitions_version: cloudify_dsl_1_4

description: >
  A kustomize overlay and its base, from the blueprint's folder.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace:
    description: An existing namespace to install into.
    type: string
    default: default
  client_config:
    description: The cluster. Cloudify needs it; cfy-kube falls back on your kubeconfig.
    type: dict
    default: {}

node_templates:
  shop:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      client_config: { get_input: client_config }
      validate_resource_status: true
      options:
        namespace: { get_input: namespace }
      file:
        resource_path: overlays/prod

outputs:
  deployment:
    description: The Deployment's name, with the overlay's prefix.
    # Kustomize puts the generated ConfigMap first.
    value: { get_attribute: [shop, kubernetes, "overlays/prod#1", metadata, name] }
