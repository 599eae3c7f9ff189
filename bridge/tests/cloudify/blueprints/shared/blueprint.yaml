tosca_definitions_version: cloudify_dsl_1_5

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace: {}
  client_config: {}
  endpoint: {}

node_templates:
  cluster:
    type: cloudify.kubernetes.resources.SharedCluster
    properties:
      resource_config: {deployment: {id: eks}}
      client_config: {get_input: client_config}
      options: {namespace: {get_input: namespace}}
    interfaces:
      cloudify.interfaces.lifecycle:
        create:
          implementation: cfy_extensions.manager_double.connect_deployment
          inputs: {endpoint: {get_input: endpoint}}
        delete: {}

  settings:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      definition:
        metadata: {name: settings}
        data: {colour: green}
      options: {namespace: {get_input: namespace}}
    relationships:
      - {type: cloudify.relationships.kubernetes.connected_to_shared_cluster, target: cluster}
