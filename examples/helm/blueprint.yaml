tosca_definitions_version: cloudify_dsl_1_5

description: Two Helm releases, of a chart in the blueprint and of one in a repository.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-helm-plugin

inputs:
  namespace: {type: string, default: default}
  greeting: {type: string, default: Hello}
  repo_url: {type: string, default: 'https://stefanprodan.github.io/podinfo'}
  chart: {type: string, default: podinfo, description: A chart of that repository.}
  client_config:
    description: The cluster. Cloudify needs it; cfy-kube falls back on your kubeconfig.
    type: dict
    default: {}

node_templates:
  greeter:
    type: cloudify.nodes.helm.Release
    properties:
      client_config: {get_input: client_config}
      resource_config:
        name: greeter
        chart: charts/greeter
        values_file: values.yaml
        values:
          greeting: {get_input: greeting}
        flags:
          - {name: namespace, value: {get_input: namespace}}

  repo:
    type: cloudify.nodes.helm.Repo
    properties:
      resource_config:
        name: public
        repo_url: {get_input: repo_url}

  backend:
    type: cloudify.nodes.helm.Release
    properties:
      client_config: {get_input: client_config}
      resource_config:
        name: backend
        chart: {concat: [public/, {get_input: chart}]}
        set_values:
          - {name: replicaCount, value: 2}
        flags:
          - {name: namespace, value: {get_input: namespace}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: repo}
