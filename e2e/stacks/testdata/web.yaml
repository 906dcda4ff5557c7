resources:
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {name: web, namespace: shop}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec:
            containers:
              - {name: web, image: web, volumeMounts: [{name: data, mountPath: /data}]}
            volumes:
              - {name: data, persistentVolumeClaim: {claimName: data}}
