name: mounted-config
description: A Deployment mounts a ConfigMap by its fixed name
runtime: go
config:
  mode:
    type: string
    default: slow
