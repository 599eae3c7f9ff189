# What an import of Cloudify's types.yaml gives: the types that need no manager.
node_types:
  cloudify.nodes.Root:
    properties:
      use_external_resource: {type: boolean, default: false}
      resource_id: {required: false}
  cloudify.nodes.ApplicationModule: &root {derived_from: cloudify.nodes.Root}
  cloudify.nodes.SoftwareComponent: *root
  cloudify.nodes.Tier: *root
  cloudify.nodes.Database: *root
  cloudify.nodes.ApplicationServer: &software {derived_from: cloudify.nodes.SoftwareComponent}
  cloudify.nodes.DBMS: *software
  cloudify.nodes.MessageBusServer: *software
  cloudify.nodes.WebServer:
    derived_from: cloudify.nodes.SoftwareComponent
    properties:
      port: {type: integer, default: 80}
  # Only as the parent of SharedCluster, and without the manager's operations.
  cloudify.nodes.SharedResource:
    derived_from: cloudify.nodes.Root
    properties:
      resource_config: {default: {}}
      client: {default: {}}

relationships:
  cloudify.relationships.depends_on:
    properties:
      connection_type: {default: all_to_all}
  cloudify.relationships.connected_to: &dependency {derived_from: cloudify.relationships.depends_on}
  cloudify.relationships.contained_in: *dependency
