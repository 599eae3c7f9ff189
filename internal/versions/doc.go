// Package versions holds the tests that run one lifecycle on several releases
// of Kubernetes, with server-side apply and without.
package versions
