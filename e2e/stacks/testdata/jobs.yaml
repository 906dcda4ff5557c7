resources:
  cluster:
    type: pulumi:providers:kubernetes
    defaultProvider: true
    properties:
      kubeconfig: {fn::readFile: ./kubeconfig}
  platform:
    type: pulumi:pulumi:StackReference
    properties: {name: organization/platform/shared}
  nightly:
    type: kubernetes:batch/v1:CronJob
    properties:
      metadata: {name: nightly, namespace: estate}
      spec:
        schedule: 0 3 * * *
        jobTemplate:
          spec:
            template:
              spec:
                restartPolicy: Never
                containers:
                  - name: nightly
                    image: nightly
                    env:
                      - name: DB
                        value: ${platform.outputs["db"]}.estate.svc
