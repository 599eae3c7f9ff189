apiVersion: {{ group }}/v1
kind: Backup
metadata:
  name: nightly
spec:
  schedule: "0 3 * * *"
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.{{ group }}
spec:
  group: {{ group }}
  scope: Namespaced
  names:
    kind: Backup
    plural: backups
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [schedule]
              properties:
                schedule:
                  type: string
                keepDays:
                  type: integer
                  default: 14
