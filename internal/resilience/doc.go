// Package resilience holds only tests. They kill the plugin and the runner, fail
// their requests, restart the API server and race instances, all on a real
// control plane, and then check that nothing is lost, doubled or left behind.
// They also count the requests that each operation costs.
//
// CFY_KUBE_KILLS sets how many kills must land, and CFY_KUBE_FAULTS how many
// requests must fail for each host. CFY_KUBE_SEED picks other
// manifests, kill points and faults; the order of concurrent requests still varies.
package resilience
