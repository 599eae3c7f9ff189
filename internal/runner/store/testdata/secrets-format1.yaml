# Format 1, which every later release must open. The deployment's record is in two parts.
apiVersion: v1
kind: Secret
type: cfy-kube.io/state
metadata:
  name: cfy-kube.shop-8d9001d32c6a703d.deployment
  labels:
    state.cfy-kube.io/deployment: shop-8d9001d32c6a703d
    state.cfy-kube.io/record: deployment
  annotations:
    state.cfy-kube.io/format: "1"
    state.cfy-kube.io/id: "shop"
    state.cfy-kube.io/write: "aaaaaaaaaaaaaaaa"
    state.cfy-kube.io/parts: "2"
data:
  part: H4sIAAAAAAACAz2MQQoDIQxF75K1VAa68iqlDFPNMIIaSbRQxLs3QunmL957/AEncT4auM0AoycO4AZE
---
apiVersion: v1
kind: Secret
type: cfy-kube.io/state
metadata:
  name: cfy-kube.shop-8d9001d32c6a703d.deployment.aaaaaaaaaaaaaaaa-1
  labels:
    state.cfy-kube.io/deployment: shop-8d9001d32c6a703d
    state.cfy-kube.io/record: deployment
    state.cfy-kube.io/chunk: "true"
  annotations:
    state.cfy-kube.io/format: "1"
data:
  part: XZCLKhh4pY6VY2lLhMhq7EUZbRdk+4vOmFDFv719jpyUB0n7G1kiFdXbfldWKKCAezyngVhqb7KePSXq65wxgBqfujRUMOacX6EDS0unAAAA
---
apiVersion: v1
kind: Secret
type: cfy-kube.io/state
metadata:
  name: cfy-kube.shop-8d9001d32c6a703d.instance-41348a3d52032bb5f592a8ef
  labels:
    state.cfy-kube.io/deployment: shop-8d9001d32c6a703d
    state.cfy-kube.io/record: instance
  annotations:
    state.cfy-kube.io/format: "1"
    state.cfy-kube.io/id: "shop"
    state.cfy-kube.io/write: "bbbbbbbbbbbbbbbb"
    state.cfy-kube.io/parts: "1"
data:
  part: H4sIAAAAAAACAzWMwQqDMBBE/2XOOSRqkeRnQjQr5GAi65aWSv6924KXGeYNMxe2xnsSBGfAtDbOCBeKKl60xLSsbhhhUFumeGPNpWZ6/1enJCHl6iyUteNnlbJTPLgdxFLo/H1+ELy1s/N+eEzzZL0fDZJe9N6/oLHUQIcAAAA=
---
apiVersion: v1
kind: Secret
type: cfy-kube.io/state
metadata:
  name: cfy-kube.shop-8d9001d32c6a703d.journal
  labels:
    state.cfy-kube.io/deployment: shop-8d9001d32c6a703d
    state.cfy-kube.io/record: journal
  annotations:
    state.cfy-kube.io/format: "1"
    state.cfy-kube.io/id: "shop"
    state.cfy-kube.io/write: "cccccccccccccccc"
    state.cfy-kube.io/parts: "1"
data:
  part: H4sIAAAAAAACA6tWSssvyk0sUbIy1FEqSk3OL0pRsqpWKs8vyk7LyS9XslLKzCsuSczJUaqtBQA0UH9qLAAAAA==
