apiVersion: {{ group }}/v1
kind: Widget
metadata:
  name: widget
  annotations:
    cloudify-crd-group: {{ group }}
    cloudify-crd-plural: widgets
    cloudify-crd-version: v1
spec: {{ data | tojson }}
