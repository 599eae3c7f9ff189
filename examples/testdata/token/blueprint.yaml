# A token on a Master node, and API versions that Kubernetes has since removed.
tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - http://www.getcloudify.org/spec/kubernetes-plugin/2.3.1/plugin.yaml

inputs:
  namespace:
    type: string
  binding:
    type: string
  endpoint:
    default:
      host: { concat: ['https://', { get_secret: api_address }, ':', { get_secret: api_port }] }
      api_key: { get_secret: api_token }
      debug: false
      verify_ssl: false
  connection:
    description: >
      An input whose default is another input.
    default: { get_input: endpoint }

node_templates:
  control_plane:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration:
        api_options: { get_input: connection }

  shop:
    type: cloudify.kubernetes.resources.Deployment
    properties:
      definition:
        apiVersion: extensions/v1beta1
        kind: Deployment
        metadata:
          name: shop
        spec:
          selector:
            matchLabels:
              app: shop
          replicas: 2
          template:
            metadata:
              labels:
                app: shop
            spec:
              containers:
              - name: server
                image: httpd:2.4.1
                ports:
                - containerPort: 8080
      options:
        grace_period_seconds: 5
        propagation_policy: 'Foreground'
        namespace: { get_input: namespace }
    relationships: &managed
      - type: cloudify.kubernetes.relationships.managed_by_master
        target: control_plane

  account:
    type: cloudify.kubernetes.resources.FileDefinedResource
    properties:
      file:
        resource_path: account.yaml
        template_variables:
          namespace: { get_input: namespace }
          binding: { get_input: binding }
    relationships: *managed
