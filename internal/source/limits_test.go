package source

import (
	"context"
	"fmt"
	"testing"

	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestLimitsOfAFolder(t *testing.T) {
	t.Parallel()
	// The folder holds first.yaml, of the given size, and others of one byte each.
	try := func(size, others int, suffix string) error {
		names := []string{"first.yaml"}
		for i := range others {
			names = append(names, fmt.Sprint(i, suffix))
		}
		_, err := Survey(t.Context(), resource.Hosted{
			Names: func(context.Context, string) ([]string, error) { return names, nil },
			Content: func(_ context.Context, path string) ([]byte, error) {
				if path == "k8s/first.yaml" {
					return make([]byte, size), nil
				}
				return []byte("#"), nil
			},
		}, Address{Path: "k8s"})
		return err
	}
	limittest.BothSides(t, "Manifests of a folder", func(count int) error { return try(1, count-1, ".yaml") })
	limittest.BothSides(t, "Size of a folder's manifests", func(size int) error { return try(size-5, 5, ".yaml") })
	limittest.BothSides(t, "Files under a folder", func(count int) error { return try(1, count-1, ".txt") })
}
