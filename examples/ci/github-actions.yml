# Copy to .github/workflows/deploy.yml. It needs the secrets KUBECONFIG_TEXT and DB_PASSWORD.
name: deploy

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

# A second run waits here, rather than fail on the deployment's lock.
concurrency: deploy-${{ github.ref }}

jobs:
  deploy:
    # Pull requests from forks get no secrets.
    if: github.event_name == 'push' || github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    env:
      NAMESPACE: shop
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version: "1.26", cache: false}
      - name: Install the runner
        run: go install github.com/cfy-kube/cfy-kube/cmd/cfy-kube@latest
      - name: Write the kubeconfig
        env:
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG_TEXT }}
        run: |
          umask 077
          printenv KUBECONFIG_TEXT > "$RUNNER_TEMP/kubeconfig"
          echo "KUBECONFIG=$RUNNER_TEMP/kubeconfig" >> "$GITHUB_ENV"
      - name: Plan
        env:
          CFY_KUBE_SECRET_DB_PASSWORD: ${{ secrets.DB_PASSWORD }}
        run: |
          cfy-kube apply -f manifests -d shop -n "$NAMESPACE" --var revision="$GITHUB_SHA" --state cluster --state-namespace "$NAMESPACE" --dry-run
      - name: Deploy
        if: github.event_name == 'push'
        env:
          CFY_KUBE_SECRET_DB_PASSWORD: ${{ secrets.DB_PASSWORD }}
        run: |
          cfy-kube apply -f manifests -d shop -n "$NAMESPACE" --var revision="$GITHUB_SHA" --state cluster --state-namespace "$NAMESPACE"
