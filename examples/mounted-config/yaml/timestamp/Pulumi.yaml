name: mounted-config
description: A harmful cure, in which the pod template holds the time of the run
runtime: yaml
config:
  mode:
    type: string
    default: slow
  # YAML has no clock, so a deploy script passes it: pulumi up --config now="$(date -u +%FT%TZ)"
  now:
    type: string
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
            annotations:
              deployedAt: ${now}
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
