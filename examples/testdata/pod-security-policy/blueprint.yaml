# A kind that Kubernetes removed with no successor to convert to.
tosca_definitions_version: cloudify_dsl_1_3

imports:
  - http://www.getcloudify.org/spec/cloudify/4.3/types.yaml
  - http://www.getcloudify.org/spec/kubernetes-plugin/2.3.1/plugin.yaml

inputs:
  namespace:
    type: string

node_templates:
  policy:
    type: cloudify.kubernetes.resources.PodSecurityPolicy
    properties:
      definition:
        apiVersion: policy/v1beta1
        kind: PodSecurityPolicy
        metadata:
          name: { get_input: namespace }
        spec:
          privileged: false
          seLinux: { rule: RunAsAny }
          runAsUser: { rule: MustRunAsNonRoot }
          supplementalGroups: { rule: RunAsAny }
          fsGroup: { rule: RunAsAny }
