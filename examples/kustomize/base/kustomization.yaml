resources:
  - web.yaml
configMapGenerator:
  - name: settings
    literals:
      - STAGE=test
