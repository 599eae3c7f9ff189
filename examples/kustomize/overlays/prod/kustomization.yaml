resources:
  - ../../base
namePrefix: prod-
replicas:
  - {name: web, count: 2}
configMapGenerator:
  - name: settings
    behavior: merge
    literals:
      - STAGE=production
