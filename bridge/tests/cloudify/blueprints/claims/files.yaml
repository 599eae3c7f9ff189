apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {colour: {{ colour }} }
---
# Data that Cloudify would take for its function get_secret.
apiVersion: v1
kind: ConfigMap
metadata: {name: lookalike}
data: {get_secret: password}
{% if with_archive %}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: archive}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi} }
{% endif %}
