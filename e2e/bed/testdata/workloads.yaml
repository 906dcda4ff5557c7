config:
  kubernetes:namespace: {value: rollout}
variables:
  containers:
    - {name: app, image: app, env: [{name: RELEASE, value: "%RELEASE%"}]}
resources:
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {name: web}
      spec:
        selector: {matchLabels: {app: web}}
        template:
          metadata: {labels: {app: web}}
          spec: {containers: "${containers}"}
  balancer:
    type: kubernetes:core/v1:Service
    properties:
      metadata: {name: web}
      spec: {type: LoadBalancer, selector: {app: web}, ports: [{port: 80}]}
  agent:
    type: kubernetes:apps/v1:DaemonSet
    properties:
      metadata: {name: agent}
      spec:
        selector: {matchLabels: {app: agent}}
        template:
          metadata: {labels: {app: agent}}
          spec: {containers: "${containers}"}
  db:
    type: kubernetes:apps/v1:StatefulSet
    properties:
      metadata: {name: db}
      spec:
        serviceName: db
        selector: {matchLabels: {app: db}}
        template:
          metadata: {labels: {app: db}}
          spec: {containers: "${containers}"}
        volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  migrate:
    type: kubernetes:batch/v1:Job
    properties:
      metadata: {name: migrate}
      spec:
        template:
          spec: {restartPolicy: Never, containers: [{name: app, image: app}]}
