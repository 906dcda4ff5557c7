name: node-port
description: The program chooses the nodePort, and gives it to the Service and to its user
runtime: yaml
config:
  mode:
    type: string
    default: slow
  nodePort:
    type: integer
    default: 30080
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
            nodePort: ${nodePort}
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
                    value: localhost:${nodePort}
    options:
      dependsOn: ["${api}"]
