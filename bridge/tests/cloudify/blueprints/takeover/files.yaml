apiVersion: v1
kind: ConfigMap
metadata: {name: from-file}
data: {{ data | tojson }}
---
apiVersion: v1
kind: Secret
metadata: {name: from-file}
stringData: {{ data | tojson }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: store
  labels: {{ data | tojson }}
spec:
  serviceName: store
  replicas: 1
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      containers: [{name: store, image: "redis:7.4"}]
