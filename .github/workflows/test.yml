name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      CGO_ENABLED: "0"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v6
        with:
          node-version: "20"
          cache: npm
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install what the tests run
        run: |
          python -m pip install pytest
          npm ci
      - name: Build
        run: |
          program=bin/goalpost$(go env GOEXE)
          go build -o "$program" ./server/cmd/goalpost
          echo "GOALPOST_BIN=$GITHUB_WORKSPACE/$program" >>"$GITHUB_ENV"
      - name: Test the program
        run: go test -timeout 30m ./...
      - name: Test the extension
        if: ${{ !cancelled() }}
        run: npm test
