# Declares again a type that the plugin already has, with a mapping that has no update.
tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - http://www.getcloudify.org/spec/kubernetes-plugin/2.3.1/plugin.yaml

inputs:
  namespace:
    type: string

node_types:
  cloudify.kubernetes.resources.PersistentVolumeClaim:
    derived_from: cloudify.kubernetes.resources.CustomBlueprintDefinedResource
    properties:
      api_mapping:
        default:
          create: { api: CoreV1Api, method: create_namespaced_persistent_volume_claim, payload: V1PersistentVolumeClaim }
          read: { api: CoreV1Api, method: read_namespaced_persistent_volume_claim }
          delete: { api: CoreV1Api, method: delete_namespaced_persistent_volume_claim, payload: V1DeleteOptions }

node_templates:
  scratch:
    type: cloudify.kubernetes.resources.PersistentVolumeClaim
    properties:
      options:
        namespace: { get_input: namespace }
      definition:
        metadata:
          name: scratch
        spec:
          accessModes: [ReadWriteOnce]
          resources:
            requests:
              storage: 3Mi
