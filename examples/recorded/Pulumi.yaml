# preview.json is the real preview of this program after `mode` was edited from slow to fast.
name: shop
runtime: yaml
resources:
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {namespace: shop, name: settings}
      data: {mode: fast}
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {namespace: shop, name: web}
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: app
                image: nginx
                envFrom:
                  - configMapRef: {name: "${settings.metadata.name}"}
