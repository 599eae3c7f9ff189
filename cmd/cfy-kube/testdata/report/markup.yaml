tosca_definitions_version: cloudify_dsl_1_4
description: </p><script>document.title='ran'</script>
imports: [cloudify/types/types.yaml, "plugin:cloudify-kubernetes-plugin"]
inputs:
  namespace: {type: string}
node_templates:
  <script>document.title='ran'</script>:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      options: {namespace: {get_input: namespace}}
      definition: {metadata: {name: first}}
  web:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      options: {namespace: {get_input: namespace}}
      definition: {metadata: {name: second}}
    relationships:
      - type: cloudify.relationships.depends_on
        target: <script>document.title='ran'</script>
outputs:
  markup:
    value: </code><img src=x onerror="document.title='ran'">
