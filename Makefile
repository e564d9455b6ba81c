VERSION := $(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' package.json)
PREFIX ?= $(HOME)/.local
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/goalpost-tools
GOLANGCI_LINT := $(TOOLS)/bin/golangci-lint
BUILD := go build -ldflags '-s -w -X main.version=$(VERSION)'
HOST := $(shell go env GOOS)/$(shell go env GOARCH)
# `make package PLATFORMS=linux/amd64` builds only that one.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

export CGO_ENABLED = 0

.PHONY: build install demo test e2e e2e-agents lint race package bench clean scripted-model

build:
	$(BUILD) -o bin/goalpost ./server/cmd/goalpost

install: build
	mkdir -p '$(PREFIX)/bin'
	install -m 755 bin/goalpost '$(PREFIX)/bin/goalpost'

scripted-model:
	go build -o bin/scripted-model ./internal/modeltest/cmd/scripted-model

demo: build scripted-model
	@testdata/demo/run.sh '$(CURDIR)/bin/goalpost' '$(CURDIR)/bin/scripted-model'

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

test: build node_modules/.package-lock.json
	GOALPOST_BIN='$(CURDIR)/bin/goalpost' go test ./...
	npm test

e2e-agents: build
	GOALPOST_BIN='$(CURDIR)/bin/goalpost' go test -tags e2e,agents -count=1 -timeout 15m -v -run TestRealAgents ./internal/acp

lint: $(GOLANGCI_LINT) node_modules/.package-lock.json
	'$(GOLANGCI_LINT)' run ./...
	npm run lint
	npm run typecheck

$(GOLANGCI_LINT):
	GOBIN='$(TOOLS)/bin' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

clean:
	rm -rf bin dist extension/out extension/bin
