tosca_definitions_version: cloudify_dsl_1_4

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace: {}
  client_config: {}
  access_mode: {default: ReadWriteOnce}
  with_archive: {default: true}
  colour: {default: red}
  replace: {default: false}

node_templates:
  claim:
    type: cloudify.nodes.kubernetes.resources.PersistentVolumeClaim
    properties:
      client_config: {get_input: client_config}
      options: &options
        namespace: {get_input: namespace}
      replace_on_immutable: {get_input: replace}
      definition:
        apiVersion: v1
        metadata: {name: data}
        spec:
          accessModes: [{get_input: access_mode}]
          resources: {requests: {storage: 1Gi}}

  files:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      client_config: {get_input: client_config}
      options: *options
      file:
        resource_path: files.yaml
        template_variables:
          with_archive: {get_input: with_archive}
          colour: {get_input: colour}
