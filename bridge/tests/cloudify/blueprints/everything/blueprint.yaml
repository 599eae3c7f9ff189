tosca_definitions_version: cloudify_dsl_1_5

description: Every part of the language that decides a property's value. It reaches no cluster.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin
  - types/probe.yaml

dsl_definitions:
  first: &first {a: 1, b: 1}
  second: &second {b: 2, c: 2}
  named: &named
    definition:
      metadata: {name: {string_lower: {get_input: name}}}

inputs:
  name:
    type: string
    default: Web-Shop-Front
    constraints: [{pattern: '[A-Z]'}, {max_length: 20}]
  enabled: {type: boolean, default: yes}
  size: {type: probe.Size}
  tree: {type: dict, default: {list: [zero, {key: one}], pointer: name}}
  absent: {type: string, required: false}
  derived: {default: {concat: [{get_input: name}, -, {get_secret: plain}]}}

labels:
  csys-obj-parent: {values: [platform]}
  team: {values: [red, blue]}

node_templates:
  scalars:
    type: probe.Node
    properties:
      <<: *named
      values:
        booleans: [yes, No, ON, off, True, y, n, "yes"]
        nulls: [~, null, Null, "null", ""]
        integers: [0644, 0x1F, 0b101, 1_000, 1:30, -0, +7, 089, 0o17, 9007199254740993]
        floats: [1.10, 1., .5, 1e3, 1.0e+3, 1.5e-7, 1.0e+22, 1_0.5, 1:30.5, -0.0, 1.2.3]
        tagged: [!!str 1, !!float 1, !!int "2"]
        keys: {8080: port, on: switch, 1.5: fraction}
        repeated: {key: first, key: last}
        merged: {c: 3, <<: [*first, *second]}
        literal: |
          one
            two
        folded: >-
          one
          two

  typed:
    type: probe.Node
    properties:
      <<: *named
      size: {note: set, limits: {memory: 1Gi}}
      large: {limits: {cpu: 4.0}}

  given:
    type: probe.Node
    properties:
      <<: *named
      size: {get_input: size}
      values:
        inputs:
          - {get_input: enabled}
          - {get_input: absent}
          - {get_input: derived}
          - {get_input: [tree, list, 1, key]}
          - {get_input: [tree, list, -2]}
          - {get_input: {get_input: [tree, pointer]}}
          - {get_input: name, type: string}
        secrets:
          - {get_secret: plain}
          - {get_secret: [nested, db, ports]}
          - {get_secret: {concat: [pla, in]}}
        properties:
          - {get_property: [SELF, owner]}
          - {get_property: [typed, size, limits]}
          - {get_property: [typed, definition, metadata, name]}
        concat:
          - {concat: [1, 1.0, 1.0e+22, yes, ~, {get_input: enabled}]}
          - {concat: [[a, "it's", 1], {k: v, n: ~}]}
          - {concat: [{get_secret: [nested, db]}]}
          - {concat: []}
        merge: {merge: [*first, *second, {get_input: tree}, {list: replaced}]}
        strings:
          - {string_find: [{get_input: name}, "-"]}
          - {string_find: [abc, z]}
          - {string_replace: [{get_input: name}, "-", _]}
          - {string_replace: [a.b.c, ., "", 1]}
          - {string_split: [{get_input: name}, "-"]}
          - {string_split: [a..b, ., -1]}
          - {string_upper: {get_input: name}}
        not_a_function: {get_input: name, other: key}
        deployment: {get_sys: [deployment, id]}
        labels: [{get_label: team}, {get_label: [team, 1]}]
        capabilities:
          - {get_capability: [platform, network]}
          - {get_capability: [platform, network, ports, 1]}
          - {get_environment_capability: zone}

  worker:
    type: probe.Node
    capabilities:
      scalable:
        properties: {default_instances: 2}
    properties:
      <<: *named
      values:
        id: {get_attribute: [worker, node_instance_id]}
        index: {get_attribute: [worker, node_instance_index]}

  sidecar:
    type: probe.Node
    instances: {deploy: 2}
    properties: *named
    relationships:
      - {type: cloudify.relationships.contained_in, target: worker}

  reader:
    type: probe.Node
    properties:
      <<: *named
      values:
        attributes:
          - {get_attribute: [typed, kubernetes, metadata]}
          - {get_attribute: [typed, kubernetes, ports, 0]}
          - {get_attribute: [typed, kubernetes, ready]}
          - {get_attribute: [typed, kubernetes, missing]}
          - {get_attribute: [typed, size, note]}
          - {get_attribute: [SELF, owner]}
          - {get_attribute: [SELF, node_instance_id]}
        list: {get_attributes_list: [worker, node_instance_index]}
        dict: {get_attributes_dict: [worker, owner, [kubernetes, metadata, name]]}
    relationships:
      - {type: cloudify.relationships.depends_on, target: typed}
      - {type: cloudify.relationships.depends_on, target: worker}

  database:
    type: probe.Node
    properties: *named

  client:
    type: probe.Node
    properties:
      <<: *named
      values:
        all: {get_attributes_list: [database, node_instance_id]}
    relationships:
      - {type: cloudify.relationships.connected_to, target: database}

groups:
  pair: {members: [database, client]}

policies:
  pairs:
    type: cloudify.policies.scaling
    properties: {default_instances: 3}
    targets: [pair]
