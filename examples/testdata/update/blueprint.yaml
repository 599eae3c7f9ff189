# A Pod for update_resource_definition to change.
tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - http://www.getcloudify.org/spec/kubernetes-plugin/2.3.1/plugin.yaml

inputs:
  namespace:
    type: string
  kubeconfig_path:
    type: string

node_templates:
  control_plane:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration:
        manager_file_path: { get_input: kubeconfig_path }

  server:
    type: cloudify.kubernetes.resources.Pod
    properties:
      options:
        namespace: { get_input: namespace }
      definition:
        apiVersion: v1
        kind: Pod
        metadata:
          name: server
        spec:
          containers:
          - name: httpd
            image: httpd:2.4.1
            ports:
            - containerPort: 8080
    relationships:
      - type: cloudify.kubernetes.relationships.managed_by_master
        target: control_plane

outputs:
  image:
    value: { get_attribute: [server, kubernetes, spec, containers, 0, image] }
