# Merge into .golangci.yml, and run the binary that `golangci-lint custom` builds.
version: "2"
linters:
  enable:
    - k8sguard
  settings:
    custom:
      k8sguard:
        type: module
        description: Kubernetes hazards in Pulumi programs
issues:
  # One constructor call can have findings of several rules.
  uniq-by-line: false
