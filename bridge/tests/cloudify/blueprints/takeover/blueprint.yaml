# Written so that the Python plugin can install it.
tosca_definitions_version: cloudify_dsl_1_4

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace: {}
  other_namespace: {}
  own_namespace: {}
  group: {}
  client_config: {}
  data: {default: {colour: red, size: large}}

node_templates:
  cluster:
    type: cloudify.kubernetes.nodes.Master
    properties:
      configuration: {get_input: [client_config, configuration]}

  settings:
    type: cloudify.kubernetes.resources.ConfigMap
    relationships:
      - &master {type: cloudify.kubernetes.relationships.managed_by_master, target: cluster}
    properties:
      options: &options {namespace: {get_input: namespace}}
      definition:
        metadata: {name: settings}
        data: {get_input: data}

  secret:
    type: cloudify.kubernetes.resources.Secret
    relationships: [*master]
    properties:
      options: *options
      definition:
        metadata: {name: secret}
        stringData: {password: correct-horse}

  account:
    type: cloudify.kubernetes.resources.ServiceAccount
    relationships: [*master]
    properties:
      options: *options
      definition:
        metadata: {name: account}

  role:
    type: cloudify.kubernetes.resources.Role
    relationships: [*master]
    properties:
      options: *options
      definition:
        apiVersion: rbac.authorization.k8s.io/v1
        metadata: {name: role}
        rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]

  own_namespace:
    type: cloudify.kubernetes.resources.Namespace
    relationships: [*master]
    properties:
      options: *options
      definition:
        metadata: {name: {get_input: own_namespace}}

  web:
    type: cloudify.kubernetes.resources.Deployment
    relationships: [*master]
    properties:
      options: *options
      definition:
        apiVersion: apps/v1
        metadata: {name: web, labels: {get_input: data}}
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - name: web
                  image: nginx:stable
                  ports: [{containerPort: 80}]
                  resources: {limits: {cpu: "0.5"}}

  service:
    type: cloudify.kubernetes.resources.Service
    relationships: [*master]
    properties:
      options: *options
      validate_resource_status: false
      definition:
        metadata: {name: web, labels: {get_input: data}}
        spec:
          type: NodePort
          selector: {app: web}
          ports: [{port: 80}]

  pod:
    type: cloudify.kubernetes.resources.Pod
    relationships: [*master]
    properties:
      options: *options
      definition:
        metadata: {name: single, labels: {get_input: data}}
        spec:
          containers: [{name: web, image: "nginx:stable"}]

  claim:
    type: cloudify.kubernetes.resources.PersistentVolumeClaim
    relationships: [*master]
    properties:
      options: *options
      definition:
        apiVersion: v1
        metadata: {name: data, labels: {get_input: data}}
        spec:
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}

  job:
    type: cloudify.kubernetes.resources.CustomBlueprintDefinedResource
    interfaces:
      cloudify.interfaces.lifecycle:
        # The Python plugin's default read ignores api_mapping, and fails for a Job.
        poststart: kubernetes.cloudify_kubernetes.tasks.custom_resource_read
    relationships: [*master]
    properties:
      options: *options
      api_mapping:
        create: {api: BatchV1Api, method: create_namespaced_job, payload: V1Job}
        read: {api: BatchV1Api, method: read_namespaced_job}
        update: {api: BatchV1Api, method: patch_namespaced_job}
        delete: {api: BatchV1Api, method: delete_namespaced_job, payload: V1DeleteOptions}
      definition:
        apiVersion: batch/v1
        kind: Job
        metadata: {name: once, labels: {get_input: data}}
        spec:
          template:
            spec:
              restartPolicy: Never
              containers: [{name: once, image: busybox}]

  files:
    type: cloudify.kubernetes.resources.FileDefinedResource
    relationships: [*master]
    properties:
      options: *options
      file:
        resource_path: files.yaml
        template_variables: &variables
          data: {get_input: data}
          group: {get_input: group}
          other_namespace: {get_input: other_namespace}

  wandering:
    type: cloudify.kubernetes.resources.FileDefinedResource
    relationships: [*master]
    properties:
      options: *options
      file:
        resource_path: wandering.yaml
        template_variables: *variables

  crd:
    type: cloudify.kubernetes.resources.FileDefinedResource
    relationships: [*master]
    properties:
      options: *options
      file:
        resource_path: crd.yaml
        template_variables: *variables

  widget:
    type: cloudify.kubernetes.resources.FileDefinedResource
    relationships: [*master, {type: cloudify.relationships.depends_on, target: crd}]
    properties:
      options: *options
      file:
        resource_path: widget.yaml
        template_variables: *variables

  # Another client made this one before the install.
  found:
    type: cloudify.kubernetes.resources.ConfigMap
    relationships: [*master]
    properties:
      options: *options
      definition:
        metadata: {name: found}
        data: {owner: someone}

  external:
    type: cloudify.kubernetes.resources.ConfigMap
    relationships: [*master]
    properties:
      options: *options
      use_external_resource: true
      definition:
        metadata: {name: external}
