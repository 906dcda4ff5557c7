name: tidied-name
description: A Deployment with a fixed name in the cluster and an untidy one in Pulumi
runtime: go
