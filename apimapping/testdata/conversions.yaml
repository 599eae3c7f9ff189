# Each old definition, and what the server must hold after it is converted and applied.
templates:
- &pod {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
- &hook {name: a.example.com, sideEffects: None, clientConfig: {service: {name: a, namespace: a}}}
- &target {apiVersion: apps/v1, kind: Deployment, name: a}
cases:
- old: {apiVersion: extensions/v1beta1, kind: Deployment, spec: {template: *pod, rollbackTo: {revision: 1}}}
  want:
    apiVersion: apps/v1
    metadata: {labels: {app: a}}
    spec: {selector: {matchLabels: {app: a}}, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 1}}, progressDeadlineSeconds: 2147483647}
- old: {apiVersion: extensions/v1beta1, kind: Deployment, spec: {template: *pod, strategy: {type: Recreate}}}
  want: {spec: {strategy: {type: Recreate, rollingUpdate: null}}}
- old: {apiVersion: apps/v1beta1, kind: Deployment, spec: {template: *pod}}
  want: {spec: {revisionHistoryLimit: 2, strategy: {rollingUpdate: {maxSurge: 25%}}}}
- old: {apiVersion: extensions/v1beta1, kind: DaemonSet, spec: {template: *pod, templateGeneration: 1}}
  want: {spec: {updateStrategy: {type: OnDelete}}}
- old: {apiVersion: apps/v1beta2, kind: DaemonSet, spec: {template: *pod, selector: {matchLabels: {app: a}}}}
  want: {spec: {updateStrategy: {type: RollingUpdate}}}
- old: {apiVersion: extensions/v1beta1, kind: ReplicaSet, spec: {template: *pod}}
  want: {spec: {selector: {matchLabels: {app: a}}}}
- old: {apiVersion: apps/v1beta1, kind: StatefulSet, spec: {serviceName: a, template: *pod}}
  want: {spec: {updateStrategy: {type: OnDelete}}}
- old:
    apiVersion: extensions/v1beta1
    kind: Ingress
    spec: {backend: {serviceName: a, servicePort: 80}, rules: [{http: {paths: [{backend: {serviceName: b, servicePort: web}}]}}]}
  want:
    apiVersion: networking.k8s.io/v1
    spec:
      defaultBackend: {service: {name: a, port: {number: 80}}}
      rules: [{http: {paths: [{pathType: ImplementationSpecific, backend: {service: {name: b, port: {name: web}}}}]}}]
- old: {apiVersion: extensions/v1beta1, kind: NetworkPolicy, spec: {podSelector: {}}}
  want: {apiVersion: networking.k8s.io/v1}
- old: {apiVersion: rbac.authorization.k8s.io/v1beta1, kind: RoleBinding, roleRef: {kind: Role, name: a}, subjects: [{kind: User, name: a}]}
  want: {roleRef: {apiGroup: rbac.authorization.k8s.io}}
- old:
    apiVersion: batch/v1beta1
    kind: CronJob
    spec: {schedule: "@daily", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}
  want: {apiVersion: batch/v1}
- old: {apiVersion: policy/v1beta1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {}}}}
  want: {spec: {selector: null}}
- old: {apiVersion: policy/v1beta1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {app: a}}}}
  want: {spec: {selector: {matchLabels: {app: a}}}}
- old: {apiVersion: autoscaling/v2beta2, kind: HorizontalPodAutoscaler, spec: {scaleTargetRef: *target, maxReplicas: 2}}
  want: {apiVersion: autoscaling/v2}
- old:
    apiVersion: autoscaling/v2beta1
    kind: HorizontalPodAutoscaler
    spec:
      scaleTargetRef: *target
      maxReplicas: 2
      metrics:
      - {type: Resource, resource: {name: cpu, targetAverageUtilization: 50}}
      - {type: Pods, pods: {metricName: p, targetAverageValue: 1k}}
      - {type: Object, object: {metricName: o, target: *target, targetValue: 2k}}
      - {type: External, external: {metricName: e, metricSelector: {matchLabels: {a: b}}, targetValue: 3k}}
  want:
    spec:
      metrics:
      - resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}
      - pods: {metric: {name: p}, target: {type: AverageValue, averageValue: 1k}}
      - object: {metric: {name: o}, describedObject: *target, target: {type: Value, value: 2k}}
      - external: {metric: {name: e, selector: {matchLabels: {a: b}}}, target: {type: Value, value: 3k}}
- old: {apiVersion: storage.k8s.io/v1beta1, kind: StorageClass, provisioner: example.com/a}
  want: {apiVersion: storage.k8s.io/v1}
- old: {apiVersion: scheduling.k8s.io/v1beta1, kind: PriorityClass, value: 5}
  want: {value: 5}
- old:
    apiVersion: flowcontrol.apiserver.k8s.io/v1beta2
    kind: PriorityLevelConfiguration
    spec: {type: Limited, limited: {assuredConcurrencyShares: 7, limitResponse: {type: Reject}}}
  want: {spec: {limited: {nominalConcurrencyShares: 7}}}
- old: {apiVersion: admissionregistration.k8s.io/v1beta1, kind: ValidatingWebhookConfiguration, webhooks: [*hook]}
  want: {webhooks: [{failurePolicy: Ignore, matchPolicy: Exact, timeoutSeconds: 30, admissionReviewVersions: [v1beta1]}]}
- old:
    apiVersion: apiextensions.k8s.io/v1beta1
    kind: CustomResourceDefinition
    metadata: {name: olds.conversion.example.com}
    spec: {group: conversion.example.com, version: v1, names: {kind: Old, plural: olds}}
  want: {spec: {scope: Namespaced, versions: [{name: v1, schema: {openAPIV3Schema: {x-kubernetes-preserve-unknown-fields: true}}}]}}
- old:
    apiVersion: apiextensions.k8s.io/v1beta1
    kind: CustomResourceDefinition
    metadata: {name: olds.conversion.example.com}
    spec:
      group: conversion.example.com
      names: {kind: Old, plural: olds}
      versions: [{name: v1, served: true, storage: true}, {name: v2, served: true, storage: false}]
      subresources: {status: {}}
      additionalPrinterColumns: [{name: Size, type: integer, JSONPath: .spec.size}]
      validation: {openAPIV3Schema: {properties: {metadata: {type: object}, spec: {properties: {size: {type: integer}, tags: {type: array}}}}}}
  want:
    spec:
      versions:
      - &version
        additionalPrinterColumns: [{jsonPath: .spec.size}]
        subresources: {status: {}}
        schema: {openAPIV3Schema: {properties: {spec: {x-kubernetes-preserve-unknown-fields: true, properties: {size: {type: integer}}}}}}
      - *version
