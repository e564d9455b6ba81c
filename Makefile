VERSION := $(shell sed -n 's/^  "version": "\(.*\)",$$/\1/p' package.json)
PREFIX ?= $(HOME)/.local
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/goalpost-tools
GOLANGCI_LINT ?= $(TOOLS)/golangci-lint/bin/golangci-lint
CODE_SERVER := $(TOOLS)/code-server
NEOVIM := $(TOOLS)/nvim/bin/nvim
# Codex's adapter does not start on Node 20.
AGENTS_NODE := $(TOOLS)/node/bin
CONDA := micromamba create --quiet --yes --override-channels --channel conda-forge --prefix
BUILD := go build -buildvcs=false -ldflags '-s -w -X main.version=$(VERSION)'
# `make lint` runs vet. Here it would only analyse every dependency a second time.
GO_TEST := GOALPOST_BIN='$(CURDIR)/bin/goalpost' go test -vet=off -count=1
CONCURRENT := ./server $(addprefix ./internal/,background guard/shell model rpc/... storage/workspace worker/...)
HOST := $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)
HOST_PACKAGE := $(CURDIR)/dist/goalpost-$(VERSION)-$(subst /,-,$(HOST))
IN_EDITOR := GOALPOST_VSIX='$(HOST_PACKAGE).vsix' GOALPOST_SCRIPTED_MODEL=bin/scripted-model GOALPOST_CODE_SERVER='$(CODE_SERVER)'
# `make package PLATFORMS=linux/amd64` builds only that one.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

export CGO_ENABLED = 0

.PHONY: tools e2e-go e2e-editor host-package build install demo test e2e e2e-agents lint faults race package bench bench-editor clean scripted-model

build:
	$(BUILD) -o bin/goalpost ./server/cmd/goalpost

install: build
	mkdir -p '$(PREFIX)/bin'
	install -m 755 bin/goalpost '$(PREFIX)/bin/goalpost'

package: node_modules/.package-lock.json
	.ci/package '$(VERSION)' '$(PLATFORMS)' $(BUILD)

host-package: node_modules/.package-lock.json
	.ci/package '$(VERSION)' '$(HOST)' $(BUILD)

scripted-model:
	go build -o bin/scripted-model ./internal/dev/modeltest/cmd/scripted-model

demo: build scripted-model
	@testdata/demo/run.sh '$(CURDIR)/bin/goalpost' '$(CURDIR)/bin/scripted-model'

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

test: build node_modules/.package-lock.json
	$(GO_TEST) ./...
	npm test

e2e: e2e-go e2e-editor

e2e-go: build host-package $(NEOVIM)
	GOALPOST_ARCHIVE='$(HOST_PACKAGE).tar.gz' GOALPOST_NVIM='$(NEOVIM)' $(GO_TEST) -tags e2e -timeout 20m $$(.ci/e2e-tests)

# `make e2e-editor ONLY=^review` runs only the tests whose names, "part: flow", match.
e2e-editor: host-package scripted-model $(CODE_SERVER)/bin/node
	@command -v chromium >/dev/null || { echo 'The editor tests need chromium on PATH.' >&2; exit 1; }
	$(IN_EDITOR) GOALPOST_ONLY='$(ONLY)' npm run e2e

e2e-agents: build $(AGENTS_NODE)/node
	PATH='$(AGENTS_NODE)':"$$PATH" $(GO_TEST) -tags e2e,agents -timeout 40m -v -run TestRealAgents ./internal/worker/acp

# Prints the figures of docs/performance.md, and more. Nothing else should be running.
bench: build
	go build -o bin/bench/ ./internal/dev/bench/peers ./internal/dev/bench/features ./internal/dev/bench/guard ./internal/dev/bench/snapshots \
		./internal/dev/bench/trials ./internal/dev/bench/suite
	bin/bench/peers
	bin/bench/features
	bin/bench/guard
	bin/bench/trials
	bin/bench/suite
	bin/bench/snapshots -rounds 11

# `make bench-editor PARTS=tree` runs only that part.
bench-editor: host-package scripted-model $(CODE_SERVER)/bin/node
	go build -o bin/bench/ ./internal/dev/bench/features
	@$(IN_EDITOR) GOALPOST_FEATURES=bin/bench/features npm run --silent bench -- $(PARTS)

faults: build
	$(GO_TEST) -tags e2e -timeout 30m ./internal/dev/faults -kills 500 -full-disks 200 -run-faults 300

race: build
	CGO_ENABLED=1 $(GO_TEST) -race -timeout 20m $(CONCURRENT)

lint: $(GOLANGCI_LINT) node_modules/.package-lock.json
	'$(GOLANGCI_LINT)' run ./...
	npm run lint
	npm run typecheck

tools: $(GOLANGCI_LINT) $(NEOVIM) $(CODE_SERVER)/bin/node

$(TOOLS)/golangci-lint/bin/golangci-lint:
	$(CONDA) '$(TOOLS)/golangci-lint' golangci-lint=2.12.2

$(AGENTS_NODE)/node:
	$(CONDA) '$(TOOLS)/node' nodejs=24

$(NEOVIM):
	$(CONDA) '$(TOOLS)/nvim' nvim=0.12.2

$(CODE_SERVER)/bin/node:
	$(CONDA) '$(CODE_SERVER)' code-server=4.114.0

clean:
	rm -rf bin dist extension/out extension/bin
