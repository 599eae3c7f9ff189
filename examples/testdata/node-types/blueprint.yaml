# One node of each inline type, in the old spelling. The input name names every object.
tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace:
    type: string
  name:
    type: string

dsl_definitions:
  options: &options
    namespace: { get_input: namespace }
  metadata: &metadata
    name: { get_input: name }
  pod: &pod
    containers:
      - { name: server, image: "httpd:2.4" }
  rules: &rules
    - { apiGroups: [""], resources: [configmaps], verbs: [get] }
  subjects: &subjects
    - { kind: User, apiGroup: rbac.authorization.k8s.io, name: { get_input: name } }

node_templates:
  deployment:
    type: cloudify.kubernetes.resources.Deployment
    properties:
      options: *options
      definition:
        apiVersion: apps/v1
        metadata: *metadata
        spec:
          selector: { matchLabels: { app: deployment } }
          template: { metadata: { labels: { app: deployment } }, spec: *pod }

  replica_set:
    type: cloudify.kubernetes.resources.ReplicaSet
    properties:
      options: *options
      definition:
        apiVersion: apps/v1
        metadata: *metadata
        spec:
          selector: { matchLabels: { app: replica-set } }
          template: { metadata: { labels: { app: replica-set } }, spec: *pod }

  daemon_set:
    type: cloudify.kubernetes.resources.DaemonSet
    properties:
      options: *options
      definition:
        apiVersion: apps/v1
        metadata: *metadata
        spec:
          selector: { matchLabels: { app: daemon-set } }
          template: { metadata: { labels: { app: daemon-set } }, spec: *pod }

  stateful_set:
    type: cloudify.kubernetes.resources.StatefulSet
    properties:
      options: *options
      definition:
        apiVersion: apps/v1
        metadata: *metadata
        spec:
          serviceName: { get_input: name }
          selector: { matchLabels: { app: stateful-set } }
          template: { metadata: { labels: { app: stateful-set } }, spec: *pod }

  replication_controller:
    type: cloudify.kubernetes.resources.ReplicationController
    properties:
      options: *options
      definition:
        apiVersion: v1
        metadata: *metadata
        spec:
          template: { metadata: { labels: { app: controller } }, spec: *pod }

  pod:
    type: cloudify.kubernetes.resources.Pod
    properties:
      options: *options
      definition:
        apiVersion: v1
        metadata: *metadata
        spec: *pod

  service:
    type: cloudify.kubernetes.resources.Service
    properties:
      options: *options
      definition:
        apiVersion: v1
        metadata: *metadata
        spec:
          selector: { app: deployment }
          ports: [{ port: 80 }]

  ingress:
    type: cloudify.kubernetes.resources.Ingress
    properties:
      options: *options
      definition:
        apiVersion: networking.k8s.io/v1
        metadata: *metadata
        spec:
          defaultBackend:
            service: { name: { get_input: name }, port: { number: 80 } }

  network_policy:
    type: cloudify.kubernetes.resources.NetworkPolicy
    properties:
      options: *options
      definition:
        apiVersion: networking.k8s.io/v1
        metadata: *metadata
        spec:
          podSelector: {}
          policyTypes: [Ingress]

  config_map:
    type: cloudify.kubernetes.resources.ConfigMap
    properties:
      options: *options
      definition:
        apiVersion: v1
        metadata: *metadata
        data: { colour: green }

  secret:
    type: cloudify.kubernetes.resources.Secret
    properties:
      options: *options
      definition:
        apiVersion: v1
        metadata: *metadata
        stringData: { password: not-for-any-log }

  service_account:
    type: cloudify.kubernetes.resources.ServiceAccount
    properties:
      options: *options
      definition:
        apiVersion: v1
        metadata: *metadata

  role:
    type: cloudify.kubernetes.resources.Role
    properties:
      options: *options
      definition:
        apiVersion: rbac.authorization.k8s.io/v1
        metadata: *metadata
        rules: *rules

  cluster_role:
    type: cloudify.kubernetes.resources.ClusterRole
    properties:
      definition:
        apiVersion: rbac.authorization.k8s.io/v1
        metadata: *metadata
        rules: *rules

  role_binding:
    type: cloudify.kubernetes.resources.RoleBinding
    properties:
      options: *options
      definition:
        apiVersion: rbac.authorization.k8s.io/v1
        metadata: *metadata
        roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: { get_input: name } }
        subjects: *subjects

  cluster_role_binding:
    type: cloudify.kubernetes.resources.ClusterRoleBinding
    properties:
      definition:
        apiVersion: rbac.authorization.k8s.io/v1
        metadata: *metadata
        roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: { get_input: name } }
        subjects: *subjects

  storage_class:
    type: cloudify.kubernetes.resources.StorageClass
    properties:
      definition:
        apiVersion: storage.k8s.io/v1
        metadata: *metadata
        provisioner: kubernetes.io/no-provisioner

  persistent_volume:
    type: cloudify.kubernetes.resources.PersistentVolume
    properties:
      definition:
        apiVersion: v1
        metadata: *metadata
        spec:
          storageClassName: { get_input: name }
          accessModes: [ReadWriteOnce]
          capacity: { storage: 1Mi }
          hostPath: { path: /srv/data }

  persistent_volume_claim:
    type: cloudify.kubernetes.resources.PersistentVolumeClaim
    properties:
      options: *options
      definition:
        apiVersion: v1
        metadata: *metadata
        spec:
          storageClassName: { get_input: name }
          volumeName: { get_input: name }
          accessModes: [ReadWriteOnce]
          resources: { requests: { storage: 1Mi } }
    relationships:
      - type: cloudify.relationships.depends_on
        target: persistent_volume

  namespace:
    type: cloudify.kubernetes.resources.Namespace
    properties:
      definition:
        apiVersion: v1
        metadata: *metadata

  node:
    type: cloudify.kubernetes.resources.Node
    properties:
      definition:
        apiVersion: v1
        metadata: *metadata
        spec:
          # Keeps the Pods of other tests away.
          taints: [{ key: example.com/unused, effect: NoSchedule }]

  custom_resource_definition:
    type: cloudify.kubernetes.resources.CustomResourceDefinition
    properties:
      definition:
        apiVersion: apiextensions.k8s.io/v1
        metadata:
          name: { concat: [gadgets., { get_input: name }, .example.com] }
        spec:
          group: { concat: [{ get_input: name }, .example.com] }
          scope: Namespaced
          names: { kind: Gadget, plural: gadgets }
          versions:
            - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { type: object } } }

  custom:
    type: cloudify.kubernetes.resources.CustomBlueprintDefinedResource
    properties:
      options: *options
      api_mapping:
        create: { api: CoreV1Api, method: create_namespaced_pod_template, payload: V1PodTemplate }
        read: { api: CoreV1Api, method: read_namespaced_pod_template }
        delete: { api: CoreV1Api, method: delete_namespaced_pod_template, payload: V1DeleteOptions }
      definition:
        apiVersion: v1
        kind: PodTemplate
        metadata: *metadata
        template: { spec: *pod }
