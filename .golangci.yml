version: "2"
run:
  tests: true
  allow-parallel-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        - require-error # a test that goes on after one wrong error shows all of them
  exclusions:
    presets:
      - std-error-handling
    rules:
      # azcore's pipeline reads and closes each body before it returns the response.
      - linters: [bodyclose]
        path: (_test\.go|^lro/|^armretry/|^pager/|^deleter/|^internal/(apiversion|armclient|live|operation|ratelimit)/)
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
