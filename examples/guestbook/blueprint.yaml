tosca_definitions_version: cloudify_dsl_1_4

description: >
  A PHP guestbook on a Redis leader and its followers. One template makes all
  three tiers, and each tier starts when the one below it is ready.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace:
    description: An existing namespace to install into.
    type: string
    default: default
  client_config:
    description: The cluster. Cloudify needs it; cfy-kube falls back on your kubeconfig.
    type: dict
    default: {}
  frontend_replicas:
    type: integer
    default: 3

node_types:
  guestbook.Tier:
    derived_from: cloudify.nodes.kubernetes.resources.FileDefinedResource
    properties:
      validate_resource_status:
        type: boolean
        default: true

node_templates:
  leader:
    type: guestbook.Tier
    properties:
      client_config: { get_input: client_config }
      options: &options
        namespace: { get_input: namespace }
      file:
        resource_path: tier.yaml
        template_variables:
          name: redis-leader
          image: redis:7.4
          port: 6379

  followers:
    type: guestbook.Tier
    properties:
      client_config: { get_input: client_config }
      options: *options
      file:
        resource_path: tier.yaml
        template_variables:
          name: redis-follower
          image: redis:7.4
          args: [--replicaof, redis-leader, "6379"]
          port: 6379
          replicas: 2
    relationships:
      - type: cloudify.relationships.depends_on
        target: leader

  frontend:
    type: guestbook.Tier
    properties:
      client_config: { get_input: client_config }
      options: *options
      file:
        resource_path: tier.yaml
        template_variables:
          name: frontend
          image: us-docker.pkg.dev/google-samples/containers/gke/gb-frontend:v5
          env:
            GET_HOSTS_FROM: dns
          port: 80
          replicas: { get_input: frontend_replicas }
          service_type: LoadBalancer
    relationships:
      - type: cloudify.relationships.depends_on
        target: followers

outputs:
  url:
    value:
      concat:
        - http://
        - { get_attribute: [frontend, kubernetes, "tier.yaml#1", status, load_balancer, ingress, 0, ip] }
  leader_ip:
    description: The leader's address inside the cluster.
    value: { get_attribute: [leader, kubernetes, "tier.yaml#1", spec, cluster_ip] }
