# Several files in one node.
tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - http://www.getcloudify.org/spec/kubernetes-plugin/2.3.1/plugin.yaml

inputs:
  namespace:
    type: string
  kubeconfig_text:
    type: string

node_templates:
  wiki:
    type: cloudify.kubernetes.resources.MultipleFileDefinedResources
    properties:
      options:
        namespace: { get_input: namespace }
      files:
        - resource_path: resources/service.yaml
        - resource_path: resources/pod.yaml
    relationships:
      - type: cloudify.kubernetes.relationships.managed_by_master
        target: control_plane

  control_plane:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration:
        file_content: { get_input: kubeconfig_text }

outputs:
  service_ip:
    value: { get_attribute: [wiki, kubernetes, resources/service.yaml, spec, cluster_ip] }
