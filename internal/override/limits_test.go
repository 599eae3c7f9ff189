package override_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestLimitsOfOverrides(t *testing.T) {
	t.Parallel()
	try := func(text, overrides string) error {
		_, err := overridden(text, overrides, ignore)
		return err
	}
	limittest.BothSides(t, "Operations of a JSON patch", func(count int) error {
		return try(web, "[{patch: ["+strings.Repeat("{op: add, path: /a, value: 1}, ", count)+"]}]")
	})
	limittest.BothSides(t, "Copies of a JSON patch", func(size int) error {
		return try("{kind: Pod, a: "+strings.Repeat("x", size-len(`""`))+"}", "[{patch: [{op: copy, from: /a, path: /b}]}]")
	})
	limittest.BothSides(t, "Growth by overrides", func(size int) error {
		const part = 1 << 18
		pods := "{kind: Job, metadata: {name: last}, a: x}"
		for i := range size / part {
			pods += fmt.Sprintf("\n---\n{kind: Pod, metadata: {name: p%d}, a: x}", i)
		}
		grow := func(kind string, by int) string {
			return "{target: {kind: " + kind + "}, patch: {a: " + strings.Repeat("x", 1+by) + "}}"
		}
		return try(pods, "["+grow("Pod", part)+", "+grow("Job", size%part)+"]")
	})
}
