package kustomize

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/resource"
	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestLimitsOfABuild(t *testing.T) {
	t.Parallel()
	const name = top + "/a.yaml"
	readAfter := func(reads, size int) error {
		v := &view{ctx: t.Context(), contents: map[string][]byte{name: []byte(configMap)}, reads: reads, bytes: size}
		_, err := v.ReadFile(name)
		return err
	}
	limittest.BothSides(t, "Files that kustomize reads", func(count int) error { return readAfter(count-1, 0) })
	limittest.BothSides(t, "Size that kustomize reads", func(size int) error { return readAfter(0, size-len(configMap)) })

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, strings.Replace(configMap, "plain", r.URL.Path[1:], 1))
	}))
	defer server.Close()
	limittest.BothSides(t, "Remote bases and files", func(count int) error {
		text := "resources:\n"
		for i := range count {
			text += fmt.Sprintf("- %s/m%d.yaml\n", server.URL, i)
		}
		_, err := build(t, onDisk(t, tree{"kustomization.yaml": text}), ".")
		return err
	})
}

// It is not parallel: the clock stands still while another build is awaited.
func TestTheTimeLimitOfABuild(t *testing.T) {
	files := onDisk(t, tree{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMap})
	synctest.Test(t, func(t *testing.T) {
		limittest.BothSides(t, "Time of a kustomize build", func(nanoseconds int) error {
			_, err := build(t, resource.Hosted{Content: func(ctx context.Context, path string) ([]byte, error) {
				if path == "a.yaml" {
					time.Sleep(time.Duration(nanoseconds - 1)) // The limit's own instant is too late.
					synctest.Wait()
				}
				return files.Read(ctx, path)
			}}, ".")
			return err
		})
	})
}
