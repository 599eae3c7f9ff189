# Every way to give a kubeconfig, on a Master node and in client_config.
tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - http://www.getcloudify.org/spec/kubernetes-plugin/2.3.1/plugin.yaml

inputs:
  namespace:
    type: string
  address: {}
  port: {}
  authority_data: {}
  site-admin_certificate_data: {}
  site-admin_key_data: {}
  kubeconfig_text:
    type: string
  kubeconfig_path:
    type: string

dsl_definitions:
  options: &options
    namespace: { get_input: namespace }

node_templates:
  bare_master:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration: &bare
        apiVersion: v1
        kind: Config
        preferences: {}
        current-context: site-admin@site
        clusters:
        - name: site
          cluster:
            certificate-authority-data: { get_input: authority_data }
            server: { concat: ['https://', { get_input: address }, ':', { get_input: port }] }
        contexts:
        - name: site-admin@site
          context:
            cluster: site
            user: site-admin
        users:
        - name: site-admin
          user:
            client-certificate-data: { get_input: site-admin_certificate_data }
            client-key-data: { get_input: site-admin_key_data }

  text_master:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration: &text
        file_content: { get_input: kubeconfig_text }

  map_master:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration: &map
        file_content: *bare

  packaged_master:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration: &packaged
        blueprint_file_name: packaged.kubeconfig

  path_master:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration: &path
        manager_file_path: { get_input: kubeconfig_path }

  bare_by_master:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      options: *options
      definition: { metadata: { name: bare-by-master } }
    relationships:
      - type: cloudify.kubernetes.relationships.managed_by_master
        target: bare_master

  bare_by_client_config:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      client_config: { configuration: *bare }
      options: *options
      definition: { metadata: { name: bare-by-client-config } }

  text_by_master:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      options: *options
      definition: { metadata: { name: text-by-master } }
    relationships:
      - type: cloudify.kubernetes.relationships.managed_by_master
        target: text_master

  text_by_client_config:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      client_config: { configuration: *text }
      options: *options
      definition: { metadata: { name: text-by-client-config } }

  map_by_master:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      options: *options
      definition: { metadata: { name: map-by-master } }
    relationships:
      - type: cloudify.kubernetes.relationships.managed_by_master
        target: map_master

  map_by_client_config:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      client_config: { configuration: *map }
      options: *options
      definition: { metadata: { name: map-by-client-config } }

  packaged_by_master:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      options: *options
      definition: { metadata: { name: packaged-by-master } }
    relationships:
      - type: cloudify.kubernetes.relationships.managed_by_master
        target: packaged_master

  packaged_by_client_config:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      client_config: { configuration: *packaged }
      options: *options
      definition: { metadata: { name: packaged-by-client-config } }

  path_by_master:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      options: *options
      definition: { metadata: { name: path-by-master } }
    relationships:
      - type: cloudify.kubernetes.relationships.managed_by_master
        target: path_master

  path_by_client_config:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      client_config: { configuration: *path }
      options: *options
      definition: { metadata: { name: path-by-client-config } }
