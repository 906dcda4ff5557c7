name: old-config
description: Old ConfigMaps stay for the workers that still name them
runtime: go
config:
  mode:
    type: string
    default: slow
  replicas:
    type: integer
    default: 1
