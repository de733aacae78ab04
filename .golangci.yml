version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      rules:
        one-yaml-library:
          list-mode: lax
          deny:
            - { pkg: github.com/goccy/go-yaml, desc: use go.yaml.in/yaml/v3 }
            - { pkg: go.yaml.in/yaml/v2, desc: use go.yaml.in/yaml/v3 }
            - { pkg: go.yaml.in/yaml/v4, desc: use go.yaml.in/yaml/v3 }
            - { pkg: gopkg.in/yaml, desc: use go.yaml.in/yaml/v3 }
            - { pkg: sigs.k8s.io/yaml, desc: use go.yaml.in/yaml/v3 }
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # Errors are read by people, and end with a sentence that gives the next move.
      - linters: [staticcheck, revive]
        text: "ST1005|error-strings"
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
