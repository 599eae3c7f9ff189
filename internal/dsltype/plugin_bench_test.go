package dsltype

import (
	"testing"

	cfykube "github.com/cfy-kube/cfy-kube"
)

// Every operation pays this at its start.
func BenchmarkReadPlugin(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := readPlugin("plugin.yaml", cfykube.PluginYAML("")); err != nil {
			b.Fatal(err)
		}
	}
}
