version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - revive
    - unconvert
  exclusions:
    presets:
      - std-error-handling
  settings:
    staticcheck:
      checks: [all, -QF*] # QF are an editor's optional rewrites, not faults
    revive:
      rules:
        - name: exported
        - name: error-naming
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unused-parameter
        - name: var-naming

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
