PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# For example: make test TESTFLAGS=-v PACKAGES=./auth/
TESTFLAGS ?=
PACKAGES  ?= ./...
# For example: make dist PLATFORMS=linux/amd64. Empty means all.
PLATFORMS ?=

# With one set of flags, the linters, the build and the tests share their compiled packages.
export CGO_ENABLED ?= 0
export GOFLAGS     += -trimpath

# Runs a command with a control plane of its own, and with the executables just built.
IN_SANDBOX = CFY_KUBE_BIN_DIR="$(CURDIR)/bin" bin/cfy-kube-sandbox run --

DIST           = go run ./internal/dist -version "$(VERSION)"
HOST           = $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)
PLUGIN_VERSION = $(shell sed -n "s/^ *package_version: '\(.*\)'/\1/p" plugin.yaml)
HOST_BUNDLE    = dist/cloudify-kubernetes-plugin-$(PLUGIN_VERSION)-$(subst /,-,$(HOST)).zip

.PHONY: build demo test test-versions test-cloudify lint bench dist install clean

build:
	go build -ldflags "-s -w -X main.version=$(VERSION)" -o bin/ ./cmd/...

demo: build
	$(IN_SANDBOX) scripts/demo

test: build
	scripts/browser
	$(IN_SANDBOX) go test -count=1 -timeout 20m $(TESTFLAGS) $(PACKAGES)

# Runs the lifecycle on older releases too, which it installs on first use.
test-versions: build
	$(IN_SANDBOX) go test -count=1 -timeout 20m $(TESTFLAGS) ./internal/versions/ -old-servers

# Runs the bundle on Cloudify's own engine, which the interpreter CLOUDIFY_PYTHON must have.
test-cloudify: build
	$(if $(CLOUDIFY_PYTHON),,$(error Set CLOUDIFY_PYTHON to a Python interpreter that has cloudify-common and wagon))
	$(DIST) -platforms $(HOST)
	CFY_KUBE_BUNDLE="$(CURDIR)/$(HOST_BUNDLE)" $(IN_SANDBOX) "$(CLOUDIFY_PYTHON)" -m unittest discover -v -s bridge/tests/cloudify

lint:
	scripts/lint

bench: build
	$(IN_SANDBOX) go run ./internal/bench

dist:
	$(DIST) -platforms "$(PLATFORMS)"

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 0755 $(patsubst cmd/%,bin/%,$(wildcard cmd/*)) "$(DESTDIR)$(PREFIX)/bin"

clean:
	rm -rf bin dist
