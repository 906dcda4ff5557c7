name: node-port
description: A Deployment reads the nodePort that the cluster gives a Service
runtime: go
config:
  mode:
    type: string
    default: slow
