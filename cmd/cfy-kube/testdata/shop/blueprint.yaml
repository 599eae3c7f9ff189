tosca_definitions_version: cloudify_dsl_1_4
imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace: {type: string}
  host: {type: string}
  ca: {type: string}
  colour: {type: string, default: red}

node_templates:
  master:
    type: cloudify.nodes.kubernetes.Master
    properties:
      configuration:
        api_options:
          host: {get_input: host}
          ssl_ca_cert: {get_input: ca}
          api_key: {get_secret: token}

  settings:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      options: {namespace: {get_input: namespace}}
      definition:
        metadata: {name: settings}
        data: {colour: {get_input: colour}}
    relationships:
      - {type: cloudify.relationships.kubernetes.managed_by_master, target: master}

  login:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      options: {namespace: {get_input: namespace}}
      file:
        resource_path: login.yaml
        template_variables:
          password: {get_secret: password}
          settings: {get_attribute: [settings, kubernetes, metadata, uid]}
    relationships:
      - {type: cloudify.relationships.kubernetes.managed_by_master, target: master}
      - {type: cloudify.relationships.depends_on, target: settings}

outputs:
  colour:
    value: {get_attribute: [settings, kubernetes, data, colour]}
