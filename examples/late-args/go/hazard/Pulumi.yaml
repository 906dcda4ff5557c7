name: late-args
description: A variable is added to a Deployment's args after they are built
runtime: go
