version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [errorlint, lll, misspell, nilerr, revive, unconvert, unparam, usetesting]
  settings:
    lll: {line-length: 140, tab-width: 1}
  exclusions:
    presets: [std-error-handling]
    rules:
      # These methods implement an interface, so their result cannot be dropped.
      - {path: internal/goal/, linters: [unparam], text: '\.apply - result 0'}
      # The signature is that of the Event interface.
      - {path: ^internal/goal/, linters: [unparam], text: '\)\.apply - '}
formatters:
  enable: [gofmt]
