tosca_definitions_version: cloudify_dsl_1_4

description: >
  A web server behind a Route on OpenShift, with no oc. Give the secrets
  openshift_username, openshift_password and openshift_ca. The last holds the
  API server's CA and, unless it is a public one, that of the cluster's ingress.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  server:
    description: The API server, such as https://api.cluster.example.com:6443.
    type: string
  namespace:
    description: An existing project to install into.
    type: string

node_templates:
  web:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      client_config:
        configuration:
          api_options:
            host: { get_input: server }
            ssl_ca_cert: { get_secret: openshift_ca }
        authentication:
          openshift:
            username: { get_secret: openshift_username }
            password: { get_secret: openshift_password }
      validate_resource_status: true
      options:
        namespace: { get_input: namespace }
      file:
        resource_path: web.yaml

outputs:
  url:
    description: Where a router serves the page.
    # web.yaml#2 is the file's third document, the Route.
    value: { concat: ["https://", { get_attribute: [web, kubernetes, "web.yaml#2", status, ingress, 0, host] }] }
