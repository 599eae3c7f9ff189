tosca_definitions_version: cloudify_dsl_1_4

description: >
  A manifest that stays as its authors wrote it, with this blueprint's values
  laid over it in each of the three spellings.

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
  image:
    type: string
    default: nginx:mainline

node_templates:
  shop:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      client_config: { get_input: client_config }
      options:
        namespace: { get_input: namespace }
      file:
        resource_path: shop.yaml
        template_engine: none
        overrides:
          # A merge. The container is found by its name, and keeps its ports.
          - target: {kind: Deployment, name: shop}
            patch:
              spec:
                template:
                  spec:
                    containers:
                      - name: web
                        image: { get_input: image }
          # A JSON patch.
          - target: {kind: Service, name: shop}
            patch:
              - {op: replace, path: /spec/ports/0/port, value: 8080}
          # An assignment. Only the Deployment has this field.
          - "['spec']['replicas'] = 3"

outputs:
  port:
    description: The Service's port.
    value: { get_attribute: [shop, kubernetes, "shop.yaml#1", spec, ports, 0, port] }
