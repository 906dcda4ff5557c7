version: 2
project_name: k8sguard

builds:
  - &build
    id: k8sguard
    main: ./cmd/k8sguard
    binary: k8sguard
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/k8sguard/k8sguard/internal/version.release={{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
  - <<: *build
    id: pack
    main: ./cmd/pulumi-analyzer-k8sguard
    binary: pulumi-analyzer-k8sguard

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs/*.md, docs/rules/*, schema/*]

checksum:
  name_template: checksums.txt

release:
  draft: true
