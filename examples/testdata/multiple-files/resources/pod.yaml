apiVersion: v1
kind: Pod
metadata:
  name: wiki
  labels:
    app: wiki
spec:
  containers:
    - name: server
      image: httpd:2.4
