tosca_definitions_version: cloudify_dsl_1_5

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  zone:
    default: north

node_templates:
  settings:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      definition:
        metadata: {name: platform}

capabilities:
  zone:
    value: {get_input: zone}
  network:
    value:
      ports: {get_attribute: [settings, kubernetes, ports]}
      domain: {concat: [{get_input: zone}, ., {get_sys: [deployment, id]}]}
