name: tidied-name
description: The Pulumi name is tidied with no alias, so the update deletes the Deployment
runtime: go
