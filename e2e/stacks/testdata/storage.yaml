outputs:
  settings: ${settings.metadata.name}
resources:
  settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {namespace: shop}
      data: {mode: fast}
  data:
    type: kubernetes:core/v1:PersistentVolumeClaim
    properties:
      metadata:
        name: data
        namespace: shop
        annotations: {pulumi.com/skipAwait: "true"}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
    options:
      customTimeouts: {delete: 15s}
