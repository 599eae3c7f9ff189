# The forms that blueprints of the Python plugin use.
tosca_definitions_version: cloudify_dsl_1_3
imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - http://www.getcloudify.org/spec/kubernetes-plugin/2.3.1/plugin.yaml

inputs:
  connection:
    default:
      host: {concat: ['https://', {get_secret: ip}, ':', {get_secret: port}]}
      api_key: {get_secret: token}
      verify_ssl: no
  api_options:
    default: {get_input: connection}
  size: {type: size, default: {replicas: 9007199254740993}}

data_types:
  size:
    properties:
      replicas: {type: integer}
      cpu: {type: float, default: 1.0}

node_types:
  cloudify.kubernetes.resources.PersistentVolumeClaim:
    derived_from: cloudify.kubernetes.resources.CustomBlueprintDefinedResource
    properties:
      api_mapping:
        default: &mapping
          create: {api: CoreV1Api, method: create_namespaced_persistent_volume_claim, payload: V1PersistentVolumeClaim}
          read: {api: CoreV1Api, method: read_namespaced_persistent_volume_claim}
          delete: {api: CoreV1Api, method: delete_namespaced_persistent_volume_claim, payload: V1DeleteOptions}
  shop.Settings:
    derived_from: cloudify.kubernetes.resources.ConfigMap
    properties:
      definition: {type: cloudify.kubernetes.types.ConfigClassResourceDefinition, default: {kind: ConfigMap}}
      options: {type: cloudify.kubernetes.types.Options, default: {grace_period_seconds: 5}}
    interfaces:
      cloudify.interfaces.lifecycle:
        create:
          implementation: kubernetes.cloudify_kubernetes.tasks.resource_create
          max_retries: 3
          inputs: {a: {default: 1}, b: {default: 2}}

node_templates:
  web:
    type: cloudify.kubernetes.resources.Deployment
    properties:
      definition:
        apiVersion: extensions/v1beta1
        metadata:
          name: web
          labels: {app: {get_property: [SELF, definition, metadata, name]}}
        spec: {replicas: {get_input: [size, replicas]}}
    relationships:
      - {type: cloudify.kubernetes.relationships.managed_by_master, target: master}
  master:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration:
        api_options: {get_input: api_options}
  inline_master:
    type: cloudify.nodes.kubernetes.Master
    properties:
      authentication: {gcp_service_account: {type: service_account}}
      configuration: &kubeconfig {apiVersion: v1, kind: Config, preferences: {}, current-context: a, clusters: [], contexts: [], users: []}
  claim:
    type: cloudify.kubernetes.resources.PersistentVolumeClaim
    properties:
      client_config: {configuration: *kubeconfig}
      definition: "metadata: {name: data}"
      api_mapping: *mapping
  custom:
    type: cloudify.kubernetes.resources.CustomBlueprintDefinedResource
    properties: {api_mapping: *mapping}
  settings:
    type: shop.Settings
    capabilities: {scalable: {properties: {default_instances: 2}}}
    properties:
      definition: {binaryData: {a: YQ==}, immutable: true}
      options: {namespace: shop}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: {retry_interval: 0.5, inputs: {b: 3}}
        poststart: {}
        start: kubernetes.cloudify_kubernetes.tasks.resource_delete
  files:
    type: cloudify.kubernetes.resources.MultipleFileDefinedResources
    properties:
      files: [{resource_path: a.yaml}]

outputs:
  address: {description: Where to browse., value: {get_attribute: [web, kubernetes, hosts, 0]}}
  nothing: {value: {get_attribute: [web, absent]}}
