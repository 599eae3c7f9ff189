apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ name }}
spec:
  replicas: {{ replicas | default(1) }}
  selector:
    matchLabels: {app: guestbook, tier: {{ name }} }
  template:
    metadata:
      labels: {app: guestbook, tier: {{ name }} }
    spec:
      containers:
        - name: {{ name }}
          image: {{ image }}
          ports:
            - containerPort: {{ port }}
          {%- if args is defined %}
          args: {{ args | tojson }}
          {%- endif %}
          {%- if env is defined %}
          env:
            {%- for key, value in env.items() %}
            - name: {{ key }}
              value: {{ value | tojson }}
            {%- endfor %}
          {%- endif %}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ name }}
spec:
  type: {{ service_type | default('ClusterIP') }}
  selector: {app: guestbook, tier: {{ name }} }
  ports:
    - port: {{ port }}
