tosca_definitions_version: cloudify_dsl_1_4

description: >
  Connects with a kubeconfig, whose text is the secret kubeconfig. A Master node
  holds the connection for every node that is related to it.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace:
    description: An existing namespace to install into.
    type: string
    default: default

node_templates:
  cluster:
    type: cloudify.nodes.kubernetes.Master
    properties:
      configuration:
        file_content: { get_secret: kubeconfig }

  web:
    type: cloudify.nodes.kubernetes.resources.Pod
    properties:
      options:
        namespace: { get_input: namespace }
      definition:
        metadata:
          name: kubeconfig-auth
        spec:
          containers:
            - name: web
              image: nginx:stable
    relationships:
      - type: cloudify.relationships.kubernetes.managed_by_master
        target: cluster

outputs:
  phase:
    value: { get_attribute: [web, kubernetes, status, phase] }
