tosca_definitions_version: cloudify_dsl_1_4

description: >
  Two kinds that have no node type. One names its API in an api_mapping, as
  blueprints for the Python plugin must. The other needs no mapping, since the
  cluster says where it serves each kind.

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

node_types:
  example.ResourceQuota:
    derived_from: cloudify.nodes.kubernetes.resources.CustomBlueprintDefinedResource
    properties:
      api_mapping:
        default:
          create:
            api: CoreV1Api
            method: create_namespaced_resource_quota
            payload: V1ResourceQuota
          read:
            api: CoreV1Api
            method: read_namespaced_resource_quota
          delete:
            api: CoreV1Api
            method: delete_namespaced_resource_quota
            payload: V1DeleteOptions

node_templates:
  quota:
    type: example.ResourceQuota
    properties:
      client_config: { get_input: client_config }
      options: &options
        namespace: { get_input: namespace }
      definition:
        apiVersion: v1
        kind: ResourceQuota
        metadata:
          name: mapped
        spec:
          hard:
            pods: "50"

  lease:
    type: cloudify.nodes.kubernetes.resources.BlueprintDefinedResource
    properties:
      client_config: { get_input: client_config }
      options: *options
      definition:
        apiVersion: coordination.k8s.io/v1
        kind: Lease
        metadata:
          name: unmapped
        spec:
          leaseDurationSeconds: 30

outputs:
  pod_limit:
    value: { get_attribute: [quota, kubernetes, spec, hard, pods] }
