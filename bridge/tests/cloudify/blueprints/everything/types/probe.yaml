data_types:
  probe.Limits:
    properties:
      cpu: {type: float, default: 1.0}
      memory: {type: string, default: 64Mi}
  probe.Size:
    properties:
      replicas: {type: integer, default: 1}
      note: {type: string, required: false}
      limits: {type: probe.Limits, default: {memory: 128Mi}}
  probe.LargeSize:
    derived_from: probe.Size
    properties:
      replicas: {type: integer, default: 9}
      zones: {type: list, default: [a, b]}

node_types:
  probe.Base:
    derived_from: cloudify.nodes.kubernetes.resources.ConfigMap
    properties:
      values: {default: {from: the type}}
      size: {type: probe.Size, default: {limits: {cpu: 2.0}}}
      optional: {type: string, required: false}
  probe.Node:
    derived_from: probe.Base
    properties:
      size: {type: probe.Size, default: {replicas: 3}}
      large: {type: probe.LargeSize}
      owner: {default: {get_input: name}}
