apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 1
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
        - name: worker
          image: busybox:stable
          command: [sh, -c, 'while sleep 60; do wget -qO- "http://$WEB_HOST:8080"; done']
          env:
            - {name: WEB_HOST, value: localhost}
