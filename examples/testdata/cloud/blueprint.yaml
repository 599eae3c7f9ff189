# The shapes used with EKS, AKS and GKE: the address is another node's attribute.
tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - http://www.getcloudify.org/spec/kubernetes-plugin/2.3.1/plugin.yaml

inputs:
  namespace:
    type: string
  kubeconf:
    type: dict
  endpoint:
    type: string
  service_account: {}

node_types:
  test.ManagedCluster:
    derived_from: cloudify.nodes.Root
    properties:
      kubeconf: {}
      endpoint: {}

node_templates:
  managed:
    type: test.ManagedCluster
    properties:
      kubeconf: { get_input: kubeconf }
      endpoint: { get_input: endpoint }

  token_master:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration: &by_token
        api_options:
          host: { get_attribute: [managed, kubeconf, clusters, 0, cluster, server] }
          api_key: { get_secret: api_token }
          debug: false
          verify_ssl: false
    relationships: &after_cluster
      - type: cloudify.relationships.depends_on
        target: managed

  token_probe:
    type: cloudify.kubernetes.resources.Pod
    properties:
      client_config:
        configuration: *by_token
      options: &options
        namespace: { get_input: namespace }
      definition:
        apiVersion: v1
        kind: Pod
        metadata:
          name: token-probe
        spec: &probe
          containers:
          - name: probe
            image: httpd:2.4
    relationships:
      - type: cloudify.relationships.depends_on
        target: token_master

  google_master:
    type: cloudify.kubernetes.nodes.Master
    properties:
      authentication: &google_account
        gcp_service_account: { get_input: service_account }
      configuration: &google_endpoint
        api_options:
          host: { concat: ['https://', { get_attribute: [managed, endpoint] }] }
          verify_ssl: false
          debug: false
    relationships: *after_cluster

  google_probe:
    type: cloudify.kubernetes.resources.Pod
    properties:
      client_config:
        authentication: *google_account
        configuration: *google_endpoint
      options: *options
      definition:
        apiVersion: v1
        kind: Pod
        metadata:
          name: google-probe
        spec: *probe
    relationships:
      - type: cloudify.relationships.depends_on
        target: google_master
