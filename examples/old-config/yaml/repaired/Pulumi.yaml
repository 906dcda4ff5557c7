name: old-config
description: Old ConfigMaps stay for the workers that still name them
runtime: yaml
config:
  mode:
    type: string
    default: slow
  replicas:
    type: integer
    default: 1
resources:
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      data:
        mode: ${mode}
    options:
      # Pulumi forgets a replaced ConfigMap and leaves it in the cluster.
      retainOnDelete: true
  launcher:
    type: kubernetes:apps/v1:Deployment
    properties:
      spec:
        replicas: ${replicas}
        selector:
          matchLabels: {app: launcher}
        template:
          metadata:
            labels: {app: launcher}
          spec:
            containers:
              - name: launcher
                image: nginx
                env:
                  - name: WORKER_CONFIG
                    value: ${settings.metadata.name}
