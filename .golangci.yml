version: "2"

run:
  timeout: 15m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - unparam
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: _test\.go, linters: [unparam]}
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      # ST1005: our errors often start with a kind, as in "Deployment shop/web: ...".
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022, -QF*]
    testifylint:
      disable: [float-compare, require-error]
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
    # Imports point one way:
    #   cmd -> plugin -> operations -> {auth, apimapping, source, manifest, release, apply, ready, state} -> kube
    #   cmd -> cli -> report -> runner -> {blueprint, protocol}
    # Anyone may import the packages of the rule `bottom`.
    depguard:
      rules:
        start-up:
          files: [$all, "!$test", "!**/cmd/cfy-kube-*/**", "!**/internal/heavy/**", "!**/internal/sandbox/**", "!**/internal/bench/**"]
          deny:
            - {pkg: k8s.io/client-go/discovery, desc: it slows the start of every operation}
            - {pkg: k8s.io/client-go/restmapper, desc: it slows the start of every operation}
            - {pkg: k8s.io/client-go/kubernetes, desc: it slows the start of every operation}
            - {pkg: k8s.io/client-go/informers, desc: it slows the start of every operation}
            - {pkg: github.com/cfy-kube/cfy-kube/internal/sandbox, desc: the sandbox is for demos and tests}
            - {pkg: github.com/cfy-kube/cfy-kube/internal/heavy, desc: it belongs in cfy-kube-render}
            - {pkg: helm.sh, desc: it belongs under internal/heavy}
            - {pkg: sigs.k8s.io/kustomize, desc: it belongs under internal/heavy}
            - {pkg: github.com/go-git, desc: it belongs under internal/heavy}
        bottom:
          list-mode: lax
          files:
            - "!$test"
            - "**/internal/{buildinfo,companion,download,dsltype,fault,field,kube,ordered,pyliteral,redact,yamltext}/**"
            - "**/plugin/protocol/**"
          allow:
            - github.com/cfy-kube/cfy-kube$
            - github.com/cfy-kube/cfy-kube/internal/fault
            - github.com/cfy-kube/cfy-kube/internal/ordered
            - github.com/cfy-kube/cfy-kube/internal/redact
            - github.com/cfy-kube/cfy-kube/internal/yamltext
            - github.com/cfy-kube/cfy-kube/internal/dsltype
          deny:
            - {pkg: github.com/cfy-kube/cfy-kube, desc: imports point one way}
        no-cloudify:
          files: ["!$test", "**/internal/apply/**", "**/internal/ready/**", "**/internal/release/**", "**/internal/heavy/**"]
          deny:
            - {pkg: github.com/cfy-kube/cfy-kube/plugin/protocol, desc: this package knows nothing of Cloudify}
            - {pkg: github.com/cfy-kube/cfy-kube/auth, desc: this package knows nothing of Cloudify}
            - {pkg: github.com/cfy-kube/cfy-kube/internal/state, desc: this package knows nothing of Cloudify}
        host-side:
          files: ["!$test", "**/internal/cli/**", "**/internal/report/**", "**/internal/runner/**", "**/internal/blueprint/**"]
          deny:
            - {pkg: github.com/cfy-kube/cfy-kube/internal/apply, desc: a host reaches operations only over the protocol}
            - {pkg: github.com/cfy-kube/cfy-kube/internal/ready, desc: a host reaches operations only over the protocol}
            - {pkg: github.com/cfy-kube/cfy-kube/internal/release, desc: a host reaches operations only over the protocol}
        # The rest name who may import an upper package, so they hold for a new package too.
        plugin:
          files: [$all, "!$test", "!**/cmd/cfy-kube*/**"]
          deny:
            - {pkg: github.com/cfy-kube/cfy-kube/plugin$, desc: only an executable serves the protocol}
        operations:
          files: [$all, "!$test", "!**/plugin/*.go"]
          deny:
            - {pkg: github.com/cfy-kube/cfy-kube/operations, desc: operations are reached only over the protocol}
        cli:
          files: [$all, "!$test", "!**/cmd/cfy-kube/**"]
          deny:
            - {pkg: github.com/cfy-kube/cfy-kube/internal/cli, desc: imports point one way}
        report:
          files: [$all, "!$test", "!**/internal/cli/**"]
          deny:
            - {pkg: github.com/cfy-kube/cfy-kube/internal/report, desc: imports point one way}
        runner:
          files: [$all, "!$test", "!**/internal/cli/**", "!**/internal/report/**", "!**/internal/runner/**", "!**/testdata/recorder/**"]
          deny:
            - {pkg: github.com/cfy-kube/cfy-kube/internal/runner, desc: the plugin knows no host}
        blueprint:
          files: [$all, "!$test", "!**/internal/cli/**", "!**/internal/runner/**", "!**/testdata/recorder/**"]
          deny:
            - {pkg: github.com/cfy-kube/cfy-kube/internal/blueprint, desc: the plugin knows no host}
