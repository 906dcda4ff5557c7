name: mounted-config
description: A harmful cure, in which the Deployment uses an output of the fixed-name ConfigMap
runtime: go
config:
  mode:
    type: string
    default: slow
