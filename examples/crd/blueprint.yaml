tosca_definitions_version: cloudify_dsl_1_4

description: >
  A CustomResourceDefinition and an object of its kind, in one file. The
  definition is installed first and removed last, wherever it stands in the file.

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
  group:
    description: The API group of the new kind. The whole cluster shares it.
    type: string
    default: backups.example.com

node_templates:
  backups:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      client_config: { get_input: client_config }
      options:
        namespace: { get_input: namespace }
      file:
        resource_path: backups.yaml
        template_variables:
          group: { get_input: group }

outputs:
  keep_days:
    description: A default that the schema supplies. Custom objects keep their own spelling.
    value: { get_attribute: [backups, kubernetes, "backups.yaml#0", spec, keepDays] }
