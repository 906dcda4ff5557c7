name: filled-secret
description: A Secret that something else fills is read back from the cluster on every run
runtime: go
