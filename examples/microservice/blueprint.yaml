tosca_definitions_version: cloudify_dsl_1_4

description: >
  The three ways to define a Microservice: by properties, by embedded YAML, and
  by a manifest with overrides.

imports:
  - cloudify/types/types.yaml
  - plugin:cloudify-kubernetes-plugin

inputs:
  namespace:
    description: An existing namespace to install into.
    type: string
    default: default
  configuration:
    description: The cluster. Cloudify needs it; cfy-kube falls back on your kubeconfig.
    type: dict
    default: {}
  replicas:
    type: integer
    default: 2

node_templates:
  master:
    type: cloudify.kubernetes.Master
    properties:
      install: false
      install_docker: false
      configuration: { get_input: configuration }

  web:
    type: cloudify.kubernetes.Microservice
    properties:
      options: &options
        namespace: { get_input: namespace }
      name: web
      image: nginx:stable
      port: 8080
      target_port: 80
      replicas: { get_input: replicas }
      expose_overrides: '{"spec": {"sessionAffinity": "ClientIP"}}'
    relationships: &on_master
      - type: cloudify.kubernetes.relationships.connected_to_master
        target: master

  cache:
    type: cloudify.kubernetes.Microservice
    properties:
      options: *options
      config:
        apiVersion: v1
        kind: Pod
        metadata:
          name: cache
        spec:
          containers:
            - name: redis
              image: redis:7
    relationships: *on_master

  worker:
    type: cloudify.kubernetes.Microservice
    properties:
      options: *options
      config_path: worker.yaml
      config_overrides:
        - "['spec']['replicas'] = 3"
        - patch:
            spec:
              template:
                spec:
                  containers:
                    - name: worker
                      env:
                        - name: WEB_HOST
                          value: { get_attribute: [web, kubernetes, service, spec, cluster_ip] }
    relationships:
      - type: cloudify.kubernetes.relationships.connected_to_master
        target: master
      - type: cloudify.relationships.depends_on
        target: web

outputs:
  address:
    description: Where the cluster reaches the web server, on port 8080.
    value: { get_attribute: [web, kubernetes, service, spec, cluster_ip] }
