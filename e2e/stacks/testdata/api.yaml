resources:
  storage:
    type: pulumi:pulumi:StackReference
    properties:
      name: organization/storage/${pulumi.stack}
  api:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata: {name: api, namespace: shop}
      spec:
        selector: {matchLabels: {app: api}}
        template:
          metadata: {labels: {app: api}}
          spec:
            containers:
              - name: api
                image: api
                envFrom:
                  - configMapRef:
                      name: ${storage.outputs["settings"]}
