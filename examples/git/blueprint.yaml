tosca_definitions_version: cloudify_dsl_1_4

description: >
  A file, folder or kustomization in a private git repository.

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
  repository:
    description: Its https URL.
    type: string
  path:
    description: The path in it.
    type: string
    default: overlays/prod
  ref:
    description: A branch, a tag or a commit.
    type: string
    default: main

node_templates:
  shop:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      client_config: { get_input: client_config }
      validate_resource_status: true
      options:
        namespace: { get_input: namespace }
      file:
        resource_path:
          concat: ["git::", { get_input: repository }, "//", { get_input: path }, "?ref=", { get_input: ref }]
        token: { get_secret: git_token }

outputs:
  commit:
    description: The commit that is deployed.
    value: { get_attribute: [shop, git_sources, 0, commit] }
