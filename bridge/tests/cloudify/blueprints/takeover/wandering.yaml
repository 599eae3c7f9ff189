apiVersion: v1
kind: ConfigMap
metadata:
  name: leader
  namespace: {{ other_namespace }}
---
# The Python plugin puts this in the namespace of the document above.
apiVersion: v1
kind: ConfigMap
metadata: {name: follower}
data: {{ data | tojson }}
