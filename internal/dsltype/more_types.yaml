# The rest of Cloudify's types.yaml, without its operations. The runner refuses
# the types that have some. Apart from builtin.yaml, which every operation reads.
data_types:
  cloudify.datatypes.AgentConfig:
    properties:
      install_method: &optional {required: false}
      service_name: *optional
      network: *optional
      user: *optional
      key: *optional
      password: *optional
      port: *optional
      process_management: *optional
      min_workers: *optional
      max_workers: *optional
      heartbeat: *optional
      disable_requiretty: *optional
      env: *optional
      extra: *optional
      executable_temp_path: *optional
      log_level: *optional
      log_max_bytes: *optional
      log_max_history: *optional
  cloudify.datatypes.Blueprint:
    properties: {external_resource: *optional, id: *optional, main_file_name: *optional, blueprint_archive: *optional, labels: *optional}
  cloudify.datatypes.ComponentDeployment:
    properties: {external_resource: *optional, id: *optional, inputs: *optional, logs: *optional, auto_inc_suffix: *optional, labels: *optional}
  cloudify.datatypes.Component:
    properties: {blueprint: *optional, deployment: *optional, executions_start_args: *optional}
  cloudify.datatypes.RemoteCloudifyManagerClient:
    properties:
      host: *optional
      port: *optional
      protocol: *optional
      api_version: *optional
      headers: *optional
      query_params: *optional
      cert: *optional
      trust_all: *optional
      username: *optional
      password: *optional
      token: *optional
      tenant: *optional
  cloudify.datatypes.SharedResourceDeployment:
    properties: {id: *optional}
  cloudify.datatypes.SharedResource:
    properties: {deployment: *optional}

node_types:
  cloudify.nodes.LoadBalancer: &root {derived_from: cloudify.nodes.Root}
  cloudify.nodes.Network: *root
  cloudify.nodes.ObjectStorage: *root
  cloudify.nodes.Port: *root
  cloudify.nodes.Router: *root
  cloudify.nodes.SecurityGroup: *root
  cloudify.nodes.Subnet: *root
  cloudify.nodes.VirtualIP: *root
  cloudify.nodes.Volume: *root
  cloudify.nodes.Compute:
    derived_from: cloudify.nodes.Root
    properties:
      ip: {default: ""}
      os_family: {default: linux}
      agent_config:
        type: cloudify.datatypes.AgentConfig
        default: {install_method: remote, port: 22, network: default}
      install_agent: {default: ""}
      cloudify_agent: &empty {default: {}}
  cloudify.nodes.Container: {derived_from: cloudify.nodes.Compute}
  cloudify.nodes.FileSystem:
    derived_from: cloudify.nodes.Root
    properties: {partition_type: {default: 83}, fs_type: {}, fs_mount_path: {}}
  cloudify.nodes.CloudifyManager:
    derived_from: cloudify.nodes.SoftwareComponent
    properties: {cloudify: *empty, cloudify_packages: {}}
  cloudify.nodes.Component: &component
    derived_from: cloudify.nodes.Root
    properties: {resource_config: *empty, client: *empty, plugins: *empty, secrets: *empty}
  cloudify.nodes.ServiceComponent: {derived_from: cloudify.nodes.Component}
  cloudify.nodes.Blueprint: *component
  cloudify.nodes.PasswordSecret:
    derived_from: cloudify.nodes.Root
    properties:
      length: {default: 8}
      uppercase: &zero {default: 0}
      lowercase: *zero
      digits: *zero
      symbols: *zero
      secret_name: *optional
      use_secret_if_exists: {default: false}

relationships:
  cloudify.relationships.depends_on_lifecycle_operation:
    derived_from: cloudify.relationships.depends_on
    properties: {operation: {}}
  cloudify.relationships.depends_on_shared_resource: &dependency {derived_from: cloudify.relationships.depends_on}
  cloudify.relationships.file_system_depends_on_volume: *dependency
  cloudify.relationships.connected_to_shared_resource: {derived_from: cloudify.relationships.connected_to}
  cloudify.relationships.file_system_contained_in_compute: {derived_from: cloudify.relationships.contained_in}
