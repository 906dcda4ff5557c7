name: tidied-name
description: The Pulumi name is tidied, and an alias says what it was
runtime: yaml
resources:
  web:
    type: kubernetes:apps/v1:Deployment
    properties:
      metadata:
        name: web
      spec:
        selector:
          matchLabels: {app: web}
        template:
          metadata:
            labels: {app: web}
          spec:
            containers:
              - name: web
                image: nginx
    options:
      # From 4.29 the provider refuses to create over a live object, unless upsertExistingObjects is set.
      version: 4.24.0
      # A URN names its stack, which here is dev.
      aliases:
        - urn:pulumi:dev::tidied-name::kubernetes:apps/v1:Deployment::web-deployment-v2
