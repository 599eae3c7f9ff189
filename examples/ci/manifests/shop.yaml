apiVersion: v1
kind: Secret
metadata:
  name: shop
stringData:
  DB_PASSWORD: {{ db_password | tojson }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
    spec:
      containers:
        - name: web
          image: hashicorp/http-echo:1.0
          env:
            - name: ECHO_TEXT
              value: {{ revision | tojson }}
          envFrom:
            - secretRef:
                name: shop
