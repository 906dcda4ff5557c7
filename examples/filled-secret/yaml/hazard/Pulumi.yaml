name: filled-secret
description: A Secret is declared empty for something else to fill, and its data output is read
runtime: yaml
resources:
  token:
    type: kubernetes:core/v1:Secret
    properties:
      metadata:
        name: token
      data:
        token: ""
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
                    value:
                      fn::fromBase64: ${token.data.token}
