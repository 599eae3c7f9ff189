greeting: Hello
image: nginx:stable
replicaCount: 1
