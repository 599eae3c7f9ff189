PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# For example: make test TESTFLAGS=-race PACKAGES=./auth/
TESTFLAGS ?=
PACKAGES  ?= ./...

# Runs a command with a control plane of its own, and with the executables just built.
IN_SANDBOX = CFY_KUBE_BIN_DIR="$(CURDIR)/bin" bin/cfy-kube-sandbox run --

.PHONY: build demo test lint bench install clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$(VERSION)" -o bin/ ./cmd/...

demo: build
	$(IN_SANDBOX) scripts/demo

test: build
	$(IN_SANDBOX) go test -count=1 -timeout 20m $(TESTFLAGS) $(PACKAGES)

lint:
	scripts/lint

bench: build
	$(IN_SANDBOX) go run ./internal/bench

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 0755 $(patsubst cmd/%,bin/%,$(wildcard cmd/*)) "$(DESTDIR)$(PREFIX)/bin"

clean:
	rm -rf bin dist
