apiVersion: v1
kind: Secret
metadata:
  name: login
  annotations:
    settings: "{{ settings }}"
stringData:
  password: "{{ password }}"
