# Definitions given as text, and one that points at an object of someone else's.
tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - http://www.getcloudify.org/spec/kubernetes-plugin/2.3.1/plugin.yaml

inputs:
  namespace:
    type: string

node_templates:
  from_yaml:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      options: &options
        namespace: { get_input: namespace }
      definition: |
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: from-yaml
        data:
          format: yaml

  from_json:
    type: cloudify.kubernetes.resources.BlueprintDefinedResource
    properties:
      options: *options
      definition: '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "from-json"}, "data": {"format": "json"}}'

  external:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      use_external_resource: true
      options: *options
      definition:
        metadata:
          name: theirs

outputs:
  owner:
    value: { get_attribute: [external, kubernetes, data, owner] }
