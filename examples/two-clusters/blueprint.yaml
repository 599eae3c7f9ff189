tosca_definitions_version: cloudify_dsl_1_4

description: >
  A backend on one cluster, and on another a frontend that is given its address.
  The secret kubeconfig holds a context for each cluster.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace:
    description: A namespace that exists on both clusters.
    type: string
    default: default
  backend_context:
    type: string
    default: backend
  frontend_context:
    type: string
    default: frontend

node_templates:
  backend_cluster:
    type: cloudify.nodes.kubernetes.Master
    properties:
      configuration:
        file_content: { get_secret: kubeconfig }
        context: { get_input: backend_context }

  frontend_cluster:
    type: cloudify.nodes.kubernetes.Master
    properties:
      configuration:
        file_content: { get_secret: kubeconfig }
        context: { get_input: frontend_context }

  backend:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      validate_resource_status: true
      options:
        namespace: { get_input: namespace }
      file:
        resource_path: tier.yaml
        template_variables:
          text: the backend
    relationships:
      - type: cloudify.relationships.kubernetes.managed_by_master
        target: backend_cluster

  frontend:
    type: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      validate_resource_status: true
      options:
        namespace: { get_input: namespace }
      file:
        resource_path: tier.yaml
        template_variables:
          text:
            concat:
              - "the backend is at "
              - { get_attribute: [backend, kubernetes, "tier.yaml#1", status, load_balancer, ingress, 0, ip] }
    relationships:
      - type: cloudify.relationships.kubernetes.managed_by_master
        target: frontend_cluster
      - type: cloudify.relationships.depends_on
        target: backend

outputs:
  address:
    description: Where the frontend is served, on port 80.
    value: { get_attribute: [frontend, kubernetes, "tier.yaml#1", status, load_balancer, ingress, 0, ip] }
