name: mounted-config
description: The ConfigMap is auto-named, and the Deployment mounts it by its name output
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
