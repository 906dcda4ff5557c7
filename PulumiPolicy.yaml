runtime: go
description: Stops Pulumi from deleting or breaking Kubernetes workloads by accident.
