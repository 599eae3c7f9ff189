package state

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"
)

// ClusterOf identifies the cluster that a connection leads to.
func ClusterOf(config *rest.Config) Cluster {
	cluster := Cluster{Server: strings.TrimRight(config.Host, "/")}
	if server, err := url.Parse(cluster.Server); err == nil {
		server.User = nil
		cluster.Server = server.String()
	}
	// Hashing the certificates, not their text, lets the file's spelling change.
	digest := sha256.New()
	for block, rest := pem.Decode(config.CAData); block != nil; block, rest = pem.Decode(rest) {
		digest.Write(block.Bytes)
		cluster.CA = fmt.Sprintf("%x", digest.Sum(nil)[:16])
	}
	return cluster
}
