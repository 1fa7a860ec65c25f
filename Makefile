# Every build uses the same flags, so that one build cache serves them all: Kubernetes is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
export GOWORK := off

BIN := $(CURDIR)/bin
EXE := $(shell go env GOEXE)
WEB := internal/web
GOLANGCI_LINT ?= golangci-lint
INSTALL_DIR ?= $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)

.NOTPARALLEL:
.PHONY: build programs web demo test lint install dist bench tidy workspace clean

build: web programs

programs:
	@test -e "$(BIN)/belay-sandbox$(EXE)" || echo "The first build compiles Kubernetes, which takes some minutes."
	go build -o "$(BIN)/" ./cmd/belay
	go -C sandbox build -ldflags '-s -w' -o "$(BIN)/" ./cmd/belay-sandbox

ifneq ($(shell command -v npm),)
web: $(WEB)/node_modules/.package-lock.json
	npm --prefix $(WEB) run --silent build
else
web:
	@echo "npm is not installed, so belay ui gets a plain text area in place of CodeMirror."
endif

$(WEB)/node_modules/.package-lock.json: $(WEB)/package-lock.json
	npm --prefix $(WEB) ci --no-audit --no-fund

demo: programs
	"$(BIN)/belay" plan --from examples/shop/v1 -f examples/shop/v2

# RACE=1 adds the race detector, which needs a C compiler, to the root module's tests.
test: build
	BELAY_SANDBOX="$(BIN)/belay-sandbox$(EXE)" $(if $(RACE),CGO_ENABLED=1) go test $(if $(RACE),-race) -timeout 30m ./...
	go -C sandbox test -vet=off $$(go -C sandbox list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./...)
	go -C bench test -vet=off $$(go -C bench list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' ./...)
	@command -v npm >/dev/null && command -v "$${CHROMIUM:-chromium}" >/dev/null || echo "The browser test was skipped: it needs npm and chromium."

# The other two modules get go vet's checks through golangci-lint.
lint: $(WEB)/node_modules/.package-lock.json
	go vet ./...
	status=0; for module in . sandbox bench; do (cd $$module && "$(GOLANGCI_LINT)" run ./...) || status=1; done; exit $$status
	npm --prefix $(WEB) run --silent lint
	npm --prefix $(WEB) run --silent typecheck

install: build
	mkdir -p "$(INSTALL_DIR)"
	install "$(BIN)/belay$(EXE)" "$(BIN)/belay-sandbox$(EXE)" "$(INSTALL_DIR)"
	ln -sf "belay$(EXE)" "$(INSTALL_DIR)/kubectl-belay$(EXE)"

dist: web
	scripts/dist.sh

bench: programs
	go -C bench build -o "$(BIN)/bench/" ./cmd/...
	"$(BIN)/bench/bench" -belay "$(BIN)/belay" -sandbox "$(BIN)/belay-sandbox" $(BENCH)

tidy:
	scripts/tidy.sh

workspace:
	scripts/workspace.sh

clean:
	rm -rf bin dist
