# Each document is an object as the server gives it, and as blueprints read it.
name: service
live:
  apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2024-03-01T08:05:09Z"
    labels: {appName: web, startTime: "2024-03-01T08:05:09Z"}
    managedFields: [{manager: someone}]
    ownerReferences: [{apiVersion: v1, blockOwnerDeletion: true}]
  spec: {clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], externalIPs: [], selector: {appName: web}, ports: [{targetPort: 80}]}
  status: {loadBalancer: {ingress: [{ipMode: VIP}]}}
want:
  api_version: v1
  kind: Service
  metadata:
    creation_timestamp: "2024-03-01 08:05:09+00:00"
    labels: {appName: web, startTime: "2024-03-01T08:05:09Z"}
    owner_references: [{api_version: v1, block_owner_deletion: true}]
  spec: {cluster_ip: 10.0.0.1, cluster_i_ps: [10.0.0.1], external_i_ps: [], selector: {appName: web}, ports: [{target_port: 80}]}
  status: {load_balancer: {ingress: [{ip_mode: VIP}]}}
---
name: workload in a version that the schema lacks
live:
  apiVersion: apps/v1beta2
  kind: Deployment
  spec:
    selector: {matchLabels: {appName: web}}
    template:
      spec:
        activeDeadlineSeconds: 9007199254740993
        nodeSelector: {diskType: ssd}
        containers: [{resources: {limits: {ephemeral-storage: 1Gi}}, livenessProbe: {exec: {command: [ls]}}}]
want:
  api_version: apps/v1beta2
  kind: Deployment
  spec:
    selector: {match_labels: {appName: web}}
    template:
      spec:
        active_deadline_seconds: 9007199254740993
        node_selector: {diskType: ssd}
        containers: [{resources: {limits: {ephemeral-storage: 1Gi}}, liveness_probe: {_exec: {command: [ls]}}}]
---
name: keywords
live: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {ingress: [{from: [{ipBlock: {except: [10.0.0.0/8]}}]}]}}
want: {api_version: networking.k8s.io/v1, kind: NetworkPolicy, spec: {ingress: [{_from: [{ip_block: {_except: [10.0.0.0/8]}}]}]}}
---
name: microseconds
live: {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {renewTime: "2024-03-01T08:05:09.120000Z", acquireTime: "2024-03-01T08:05:09.000000Z"}}
want: {api_version: coordination.k8s.io/v1, kind: Lease, spec: {renew_time: "2024-03-01 08:05:09.120000+00:00", acquire_time: "2024-03-01 08:05:09+00:00"}}
---
name: custom resource definition
live:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  spec:
    versions:
      - schema:
          openAPIV3Schema:
            x-kubernetes-preserve-unknown-fields: true
            properties: {loadFactor: {maximum: 0.5, not: {$ref: other}, default: {innerKey: 1}}}
want:
  api_version: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  spec:
    versions:
      - schema:
          open_apiv3_schema:
            x_kubernetes_preserve_unknown_fields: true
            properties: {loadFactor: {maximum: 0.5, _not: {ref: other}, default: {innerKey: 1}}}
---
name: custom object in a group that looks built in
live:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Service
  metadata: {creationTimestamp: "2024-03-01T08:05:09Z", managedFields: [{manager: someone}]}
  spec: {loadFactor: 0.5, steps: [{get_secret: password}]}
want:
  apiVersion: gateway.networking.k8s.io/v1
  kind: Service
  metadata: {creationTimestamp: "2024-03-01T08:05:09Z"}
  spec: {loadFactor: 0.5, steps: [{get_secret: password, __cfy_kube_data: "true"}]}
---
name: fields of a newer server
live:
  apiVersion: v1
  kind: Node
  spec: {podCIDRs: [], newThing: {maxCount: 1, userTags: {teamName: a}, byName: {a.b/Cd: 1}, sourceRef: {apiGroup: x}, seenTime: "2024-03-01T08:05:09Z"}}
want:
  api_version: v1
  kind: Node
  spec: {pod_cid_rs: [], new_thing: {max_count: 1, user_tags: {teamName: a}, by_name: {a.b/Cd: 1}, source_ref: {api_group: x}, seen_time: "2024-03-01 08:05:09+00:00"}}
---
name: data shaped like functions
live:
  apiVersion: v1
  kind: ConfigMap
  metadata: {labels: {type: a}, annotations: {concat: a, other: b}}
  data: {get_secret: password, type: string}
  binaryData: {concat: YQ==, merge: YQ==}
want:
  api_version: v1
  kind: ConfigMap
  metadata: {labels: {type: a}, annotations: {concat: a, other: b}}
  data: {get_secret: password, type: string, __cfy_kube_data: "true"}
  binary_data: {concat: YQ==, merge: YQ==, __cfy_kube_data: "true"}
---
name: secret
live: {apiVersion: v1, kind: Secret, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: copy}}, data: {dbPassword: YQ==}}
want: {api_version: v1, kind: Secret, metadata: {}, data: {dbPassword: YQ==}}
---
name: secret with its data omitted
omit: true
live: {apiVersion: v1, kind: Secret, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: copy, a: b}}, data: {get_input: YQ==}}
want: {api_version: v1, kind: Secret, metadata: {annotations: {a: b}}, data: {get_input: "***", __cfy_kube_data: "true"}}
---
name: only secrets are omitted
omit: true
live: {apiVersion: v1, kind: ConfigMap, data: {someKey: a}}
want: {api_version: v1, kind: ConfigMap, data: {someKey: a}}
