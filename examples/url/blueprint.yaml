tosca_definitions_version: cloudify_dsl_1_4

description: >
  A published manifest, deployed unchanged and pinned by its checksum.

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
  url:
    description: The http(s) URL of the manifest.
    type: string
  checksum:
    description: What sha256sum prints for it. Empty accepts any content.
    type: string
    default: ""

node_templates:
  shop:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      client_config: { get_input: client_config }
      validate_resource_status: true
      options:
        namespace: { get_input: namespace }
      file:
        resource_path: { get_input: url }
        checksum: { get_input: checksum }
