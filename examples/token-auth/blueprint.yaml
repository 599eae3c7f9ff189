tosca_definitions_version: cloudify_dsl_1_4

description: >
  Connects with a bearer token. Give the secrets kubernetes_host (a URL),
  kubernetes_token and kubernetes_ca (PEM, base64 or a path). The account needs
  rights in the one namespace only.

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
          api_options:
            host: { get_secret: kubernetes_host }
            api_key: { get_secret: kubernetes_token }
            ssl_ca_cert: { get_secret: kubernetes_ca }
      options:
        namespace: { get_input: namespace }
      definition:
        metadata:
          name: token-auth
        data:
          connected_with: a token

outputs:
  uid:
    description: The id that the cluster gave to the ConfigMap.
    value: { get_attribute: [settings, kubernetes, metadata, uid] }
