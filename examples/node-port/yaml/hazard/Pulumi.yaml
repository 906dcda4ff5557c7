name: node-port
description: A Deployment reads the nodePort that the cluster gives a Service
runtime: yaml
config:
  mode:
    type: string
    default: slow
resources:
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      data:
        mode: ${mode}
  api:
    type: kubernetes:core/v1:Service
    properties:
      metadata:
        annotations:
          # The id of a ConfigMap that is about to be replaced is unknown in a preview.
          settings: ${settings.id}
      spec:
        type: NodePort
        ports:
          - port: 80
  proxy:
    type: kubernetes:apps/v1:Deployment
    properties:
      spec:
        selector:
          matchLabels: {app: proxy}
        template:
          metadata:
            labels: {app: proxy}
          spec:
            containers:
              - name: proxy
                image: nginx
                env:
                  - name: UPSTREAM
                    value: localhost:${api.spec.ports[0].nodePort}
