resources:
  cluster:
    type: pulumi:providers:kubernetes
    defaultProvider: true
    properties:
      kubeconfig: {fn::readFile: ./kubeconfig}
  twice:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {name: twice, namespace: estate}
  viewer:
    type: kubernetes:core/v1:ServiceAccount
    properties:
      metadata: {name: viewer, namespace: estate}
  patch:
    type: kubernetes:core/v1:ConfigMapPatch
    properties:
      metadata: {name: patched, namespace: estate}
      data: {team: app}
  cache:
    type: kubernetes:core/v1:PersistentVolumeClaim
    properties:
      metadata: {name: cache, namespace: estate}
      spec:
        storageClassName: estate-fast
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
  widgets:
    type: kubernetes:yaml/v2:ConfigGroup
    properties:
      yaml: |
        apiVersion: estate.example.com/v1
        kind: Widget
        metadata: {name: knob, namespace: estate}
    options: {providers: ["${cluster}"]}
  app:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {name: app, namespace: estate}
      spec:
        selector: {matchLabels: {app: app}}
        template:
          metadata: {labels: {app: app}}
          spec:
            serviceAccountName: runner
            priorityClassName: estate-high
            containers:
              - name: app
                image: app
                envFrom:
                  - secretRef: {name: login}
                  - configMapRef: {name: from-chart}
                  - configMapRef: {name: optional, optional: true}
