outputs:
  db: ${db.metadata.name}
resources:
  cluster:
    type: pulumi:providers:kubernetes
    defaultProvider: true
    properties:
      kubeconfig: {fn::readFile: ./kubeconfig}
  estate:
    type: kubernetes:core/v1:Namespace
    properties:
      metadata: {name: estate}
  patched:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {name: patched, namespace: "${estate.metadata.name}"}
  read:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {name: read, namespace: "${estate.metadata.name}"}
  optional:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {name: optional, namespace: "${estate.metadata.name}"}
  twice:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {name: twice, namespace: "${estate.metadata.name}"}
  login:
    type: kubernetes:core/v1:Secret
    properties:
      metadata: {name: login, namespace: "${estate.metadata.name}"}
      stringData: {password: hunter2}
  runner:
    type: kubernetes:core/v1:ServiceAccount
    properties:
      metadata: {name: runner, namespace: "${estate.metadata.name}"}
  # It names an account of the stack app, and that must not make a cycle.
  viewers:
    type: kubernetes:rbac.authorization.k8s.io/v1:RoleBinding
    properties:
      metadata: {name: viewers, namespace: "${estate.metadata.name}"}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
      subjects: [{kind: ServiceAccount, name: viewer, namespace: estate}]
  db:
    type: kubernetes:core/v1:Service
    properties:
      metadata: {namespace: "${estate.metadata.name}"}
      spec: {type: ExternalName, externalName: db.example.com}
  high:
    type: kubernetes:scheduling.k8s.io/v1:PriorityClass
    properties:
      metadata: {name: estate-high}
      value: 1000
  fast:
    type: kubernetes:storage.k8s.io/v1:StorageClass
    properties:
      metadata: {name: estate-fast}
      provisioner: example.com/disks
  widgets:
    type: kubernetes:apiextensions.k8s.io/v1:CustomResourceDefinition
    properties:
      metadata: {name: widgets.estate.example.com}
      spec:
        group: estate.example.com
        scope: Namespaced
        names: {kind: Widget, plural: widgets}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  chart:
    type: kubernetes:helm.sh/v3:Release
    properties: {name: chart, chart: ./chart, namespace: "${estate.metadata.name}"}
