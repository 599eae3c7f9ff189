tosca_definitions_version: cloudify_dsl_1_5
imports: [cloudify/types/types.yaml, "plugin:cloudify-kubernetes-plugin"]
inputs:
  namespace: {type: string}
  host: {type: string}
  ca: {type: string}
  pass: {type: string}
node_templates:
  master:
    type: cloudify.nodes.kubernetes.Master
    properties:
      configuration:
        api_options: {host: {get_input: host}, ssl_ca_cert: {get_input: ca}, api_key: {get_input: pass}}
  vault:
    type: cloudify.nodes.kubernetes.resources.Secret
    properties:
      options: {namespace: {get_input: namespace}}
      definition:
        metadata: {name: vault}
        stringData: {a: literal-Swordfish, pin: "7"}
    relationships: &managed
      - {type: cloudify.relationships.kubernetes.managed_by_master, target: master}
  copy:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      options: {namespace: {get_input: namespace}}
      definition:
        metadata: {name: {get_secret: word}}
        data: {a: {get_secret: word}}
    relationships: *managed
outputs:
  direct: {value: {string_upper: {get_secret: word}}}
  mirrored: {value: {get_attribute: [vault, kubernetes, data]}}
  shouted: {value: {string_upper: {get_attribute: [vault, kubernetes, data, a]}}}
  plain: {value: {get_property: [vault, definition, stringData, a]}}
  login: {value: {concat: ["Bearer ", {get_input: pass}]}}
  copied: {value: {get_attribute: [copy, kubernetes, data, a]}}
  harmless: {value: {get_attribute: [vault, kubernetes, metadata, name]}}
