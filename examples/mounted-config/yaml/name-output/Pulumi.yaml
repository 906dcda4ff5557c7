name: mounted-config
description: A harmful cure, in which the Deployment uses an output of the fixed-name ConfigMap
runtime: yaml
config:
  mode:
    type: string
    default: slow
resources:
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata:
        name: settings
      data:
        mode: ${mode}
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            volumes:
              - name: settings
                configMap:
                  name: ${settings.metadata.name}
            containers:
              - name: web
                image: nginx
                volumeMounts:
                  - {name: settings, mountPath: /etc/web}
