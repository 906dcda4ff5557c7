name: mounted-config
description: A Deployment mounts a ConfigMap by its fixed name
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
                  name: settings
            containers:
              - name: web
                image: nginx
                volumeMounts:
                  - {name: settings, mountPath: /etc/web}
    options:
      dependsOn: ["${settings}"]
