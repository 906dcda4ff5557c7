name: mounted-config
description: The ConfigMap is auto-named, and the Deployment mounts it by its name output
runtime: go
config:
  mode:
    type: string
    default: slow
