version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [errorlint, misspell, nilerr, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
    rules:
      # The signature is that of the Event interface.
      - {path: ^internal/goal/, linters: [unparam], text: '\)\.apply - '}
formatters:
  enable: [gofmt]
