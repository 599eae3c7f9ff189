PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
# For example: make test TESTFLAGS=-v PACKAGES=./auth/
TESTFLAGS ?=
PACKAGES  ?= ./...
# For each fuzz target. For example: make fuzz FUZZTIME=30s PACKAGES=./internal/yamltext
FUZZTIME  ?= 5m
# For example: make dist PLATFORMS=linux/amd64. Empty means all.
PLATFORMS ?=
DIST_DIR  ?= dist
# The packages that start goroutines, and the tests of operations that drive cfy-kube hardest.
# The detector is too slow for the rest: see docs/install.md.
RACE_PACKAGES   ?= ./auth ./plugin/... ./internal/apply ./internal/cli ./internal/kube ./internal/ready ./internal/redact ./internal/runner
RACE_OPERATIONS ?= Lifecycle|ALargeBatch|AnyOrder|SIGTERM|Pruning|EditsAndDeletions|TheLastHolder|AWaitSays|WaitFor|Relay|NoCredential

# With one set of flags, the linters, the build and the tests share their compiled packages.
export CGO_ENABLED ?= 0
export GOFLAGS     += -trimpath

# Runs a command with a control plane of its own, and with the executables just built.
IN_SANDBOX = CFY_KUBE_BIN_DIR="$(CURDIR)/bin" bin/cfy-kube-sandbox run --

# make lint runs go vet.
GO_TEST_FLAGS = -count=1 -timeout 20m -vet=off $(TESTFLAGS)

DIST           = go run ./internal/dist -version "$(VERSION)" -o "$(DIST_DIR)"
HOST           = $(shell go env GOHOSTOS)/$(shell go env GOHOSTARCH)
PLUGIN_VERSION = $(shell sed -n "s/^ *package_version: '\(.*\)'/\1/p" plugin.yaml)
HOST_BUNDLE    = $(DIST_DIR)/cloudify-kubernetes-plugin-$(PLUGIN_VERSION)-$(subst /,-,$(HOST)).zip
HOST_ARCHIVE   = $(DIST_DIR)/cfy-kube-$(VERSION)-$(subst /,-,$(HOST)).tar.gz

.PHONY: build demo test test-race test-dist test-versions test-cloudify fuzz lint bench dist install clean

build:
	go build -ldflags "-s -w -X main.version=$(VERSION)" -o bin/ ./cmd/...

demo: build
	$(IN_SANDBOX) scripts/demo

test: build
	scripts/browser
	$(IN_SANDBOX) go test $(GO_TEST_FLAGS) $(PACKAGES)

# Runs those tests, and cfy-kube itself, under the race detector. It needs a C compiler.
test-race: build
	$(IN_SANDBOX) scripts/test-race $(GO_TEST_FLAGS) $(RACE_PACKAGES)
	$(IN_SANDBOX) scripts/test-race $(GO_TEST_FLAGS) -run '$(RACE_OPERATIONS)' ./operations

# Builds this platform's release, and uses its archive outside the checkout.
test-dist: build
	$(DIST) -platforms $(HOST)
	$(IN_SANDBOX) scripts/check-archive "$(HOST_ARCHIVE)" "$(VERSION)"

# Runs the lifecycle on older releases too, which it installs on first use.
test-versions: build
	$(IN_SANDBOX) go test $(GO_TEST_FLAGS) ./internal/versions/ -old-servers

# Runs the bundle on Cloudify's own engine, which the interpreter CLOUDIFY_PYTHON must have.
test-cloudify: build
	$(if $(CLOUDIFY_PYTHON),,$(error Set CLOUDIFY_PYTHON to a Python interpreter that has cloudify-common and wagon))
	$(DIST) -platforms $(HOST)
	CFY_KUBE_BUNDLE="$$(cd "$(DIST_DIR)" && pwd)/$(notdir $(HOST_BUNDLE))" $(IN_SANDBOX) "$(CLOUDIFY_PYTHON)" -m unittest discover -v -s bridge/tests/cloudify

fuzz:
	scripts/fuzz $(FUZZTIME) $(PACKAGES)

lint:
	scripts/lint

# For example: make bench BENCHFLAGS="-scenarios one,batch -routes direct -rounds 3"
bench: build
	$(IN_SANDBOX) go run ./internal/bench $(BENCHFLAGS)

dist:
	$(DIST) -platforms "$(PLATFORMS)"

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install -m 0755 bin/cfy-kube bin/cfy-kube-render "$(DESTDIR)$(PREFIX)/bin"

clean:
	rm -rf bin dist
