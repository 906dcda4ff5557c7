name: filled-secret
description: A Secret that something else fills is read by each pod as it starts
runtime: yaml
resources:
  token:
    type: kubernetes:core/v1:Secret
    properties:
      metadata:
        name: token
  client:
    type: kubernetes:apps/v1:Deployment
    properties:
      spec:
        selector:
          matchLabels: {app: client}
        template:
          metadata:
            labels: {app: client}
          spec:
            containers:
              - name: client
                image: nginx
                env:
                  - name: TOKEN
                    valueFrom:
                      secretKeyRef: {name: token, key: token, optional: true}
    options:
      dependsOn: ["${token}"]
