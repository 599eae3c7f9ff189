package download

import (
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/limittest"
)

func TestTheStatedLimits(t *testing.T) {
	t.Parallel()
	limittest.Pin(t, "Time of a download", DefaultTimeout)
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if size, err := strconv.Atoi(r.FormValue("size")); err == nil {
			_, _ = w.Write(make([]byte, size))
		} else if hops, _ := strconv.Atoi(r.FormValue("hops")); hops > 0 {
			http.Redirect(w, r, fmt.Sprint("/?hops=", hops-1), http.StatusFound)
		}
	})
	asking := func(query string) func(int) error {
		return func(amount int) error {
			_, err := Get(t.Context(), fmt.Sprint(server, query, amount), Options{})
			return err
		}
	}
	limittest.BothSides(t, "Size of a download", asking("/?size="))
	limittest.BothSides(t, "Redirects of a download", asking("/?hops="))
}
