name: mounted-config
description: A harmful cure, in which the pod template holds the time of the run
runtime: go
config:
  mode:
    type: string
    default: slow
