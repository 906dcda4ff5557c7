name: tidied-name
description: The Pulumi name is tidied, and an alias says what it was
runtime: go
