apiVersion: v1
kind: Secret
metadata:
  name: registry
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: |
    {"auths": { {{ registry | tojson }}: {"username": {{ username | tojson }}, "password": {{ password | tojson }} } } }
