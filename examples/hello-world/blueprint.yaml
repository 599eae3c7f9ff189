tosca_definitions_version: cloudify_dsl_1_4

description: >
  A web server behind a load balancer, from a templated manifest. It names no
  cluster, so it goes to the one in --kubeconfig, KUBECONFIG or ~/.kube/config.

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
  greeting:
    description: The text of the page.
    type: string
    default: Hello, world!
  replicas:
    type: integer
    default: 2

node_templates:
  hello:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      client_config: { get_input: client_config }
      validate_resource_status: true
      options:
        namespace: { get_input: namespace }
      file:
        resource_path: hello.yaml
        template_variables:
          greeting: { get_input: greeting }
          replicas: { get_input: replicas }

outputs:
  address:
    description: Where the page is served, on port 80.
    # hello.yaml#1 is the file's second document, the Service.
    value: { get_attribute: [hello, kubernetes, "hello.yaml#1", status, load_balancer, ingress, 0, ip] }
