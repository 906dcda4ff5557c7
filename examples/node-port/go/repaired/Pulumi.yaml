name: node-port
description: The program chooses the nodePort, and gives it to the Service and to its user
runtime: go
config:
  mode:
    type: string
    default: slow
  nodePort:
    type: integer
    default: 30080
