- id: k8sguard
  name: k8sguard
  description: Find Kubernetes hazards in Pulumi programs written in Go.
  language: golang
  # pre-commit runs `go install ./...`, in which the policy pack at the root is also called k8sguard.
  # Installing the command again makes it the one that stays.
  additional_dependencies: [./cmd/k8sguard]
  entry: k8sguard lint
  files: (\.go|(^|/)\.k8sguard(\.yaml|-baseline\.json))$
  # A hazard spans files, so whole packages are checked.
  pass_filenames: false
