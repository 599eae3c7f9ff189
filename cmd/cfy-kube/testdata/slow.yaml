tosca_definitions_version: cloudify_dsl_1_4
imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace: {type: string}

node_templates:
  pod:
    type: cloudify.nodes.kubernetes.resources.Pod
    properties:
      options: {namespace: {get_input: namespace}}
      definition:
        metadata:
          name: slow
          annotations: {sandbox.cfy-kube.io/simulate: not-ready}
        spec:
          terminationGracePeriodSeconds: 0
          containers: [{name: web, image: nginx}]

  later:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      options: {namespace: {get_input: namespace}}
      definition:
        metadata: {name: later}
    relationships:
      - {type: cloudify.relationships.depends_on, target: pod}
