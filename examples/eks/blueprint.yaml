tosca_definitions_version: cloudify_dsl_1_4

description: >
  Connects to Amazon EKS by the cluster's name, with no kubeconfig and no aws
  command. Give the secrets aws_access_key_id and aws_secret_access_key. The key,
  or the role if there is one, needs eks:DescribeCluster and access to the cluster.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  cluster_name:
    description: The EKS cluster's name.
    type: string
  region:
    description: The cluster's region, such as eu-west-1.
    type: string
  role_arn:
    description: A role to assume, if any.
    type: string
    default: ""
  endpoint_url:
    description: The URL of STS and EKS, if not the region's own.
    type: string
    default: ""
  namespace:
    description: An existing namespace to install into.
    type: string
    default: default

node_templates:
  settings:
    type: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      client_config:
        authentication:
          aws_access_key_id: { get_secret: aws_access_key_id }
          aws_secret_access_key: { get_secret: aws_secret_access_key }
          aws_cluster_name: { get_input: cluster_name }
          aws_default_region: { get_input: region }
          aws_role_arn: { get_input: role_arn }
          aws_endpoint_url: { get_input: endpoint_url }
      options:
        namespace: { get_input: namespace }
      definition:
        metadata:
          name: eks
        data:
          connected_with: an AWS access key

outputs:
  uid:
    description: The id that the cluster gave to the ConfigMap.
    value: { get_attribute: [settings, kubernetes, metadata, uid] }
