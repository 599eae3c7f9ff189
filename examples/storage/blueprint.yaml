tosca_definitions_version: cloudify_dsl_1_4

description: >
  A storage class, a volume, a claim on it and a Pod that mounts the claim. The
  volume is a folder of the node, which suits a cluster of one node.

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
  name:
    description: The name of the class and of the volume. The whole cluster shares it.
    type: string
    default: example-storage
  size:
    type: string
    default: 1Gi

node_templates:
  class:
    type: cloudify.nodes.kubernetes.resources.StorageClass
    properties:
      client_config: { get_input: client_config }
      definition:
        apiVersion: storage.k8s.io/v1
        metadata:
          name: { get_input: name }
        provisioner: kubernetes.io/no-provisioner

  volume:
    type: cloudify.nodes.kubernetes.resources.PersistentVolume
    properties:
      client_config: { get_input: client_config }
      definition:
        metadata:
          name: { get_input: name }
        spec:
          storageClassName: { get_input: name }
          accessModes: [ReadWriteOnce]
          capacity:
            storage: { get_input: size }
          hostPath:
            path: { concat: [/var/lib/, { get_input: name }] }
            type: DirectoryOrCreate
    relationships:
      - type: cloudify.relationships.depends_on
        target: class

  claim:
    type: cloudify.nodes.kubernetes.resources.PersistentVolumeClaim
    properties:
      client_config: { get_input: client_config }
      options: &options
        namespace: { get_input: namespace }
      definition:
        apiVersion: v1
        metadata:
          name: pages
        spec:
          storageClassName: { get_input: name }
          volumeName: { get_attribute: [volume, kubernetes, metadata, name] }
          accessModes: [ReadWriteOnce]
          resources:
            requests:
              storage: { get_input: size }
    relationships:
      - type: cloudify.relationships.depends_on
        target: volume

  web:
    type: cloudify.nodes.kubernetes.resources.Pod
    properties:
      client_config: { get_input: client_config }
      options: *options
      definition:
        metadata:
          name: storage
        spec:
          containers:
            - name: web
              image: nginx:stable
              volumeMounts:
                - name: pages
                  mountPath: /usr/share/nginx/html
          volumes:
            - name: pages
              persistentVolumeClaim:
                claimName: pages
    relationships:
      - type: cloudify.relationships.depends_on
        target: claim

outputs:
  claim_phase:
    value: { get_attribute: [claim, kubernetes, status, phase] }
  volume:
    value: { get_attribute: [claim, kubernetes, spec, volume_name] }
