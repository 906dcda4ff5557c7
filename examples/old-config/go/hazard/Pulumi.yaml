name: old-config
description: A launcher hands a ConfigMap's generated name to the workers that it starts
runtime: go
config:
  mode:
    type: string
    default: slow
  replicas:
    type: integer
    default: 1
