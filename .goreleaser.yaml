# Static binaries with checksums. docs/install.md says how to build them.
version: 2
project_name: kplan

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X kplan/internal/cli.version=v{{ .Version }}"]
    # The commit's time, so that building a commit again gives the same files.
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, CHANGELOG.md, docs, examples]

checksum:
  name_template: checksums.txt
  algorithm: sha256

changelog:
  disable: true

# Nothing is uploaded, so the build needs no token and works from any remote.
release:
  disable: true
