package download

import (
	"crypto/x509"
	"fmt"
	"net/http"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// Authorities returns the machine's certificate authorities and those in pem. It reports false if pem holds none.
func Authorities(pem []byte) (*x509.CertPool, bool) {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	return pool, pool.AppendCertsFromPEM(pem)
}

// StatusError classifies a server's refusal. login names what to check if it is about credentials.
func StatusError(status int, login string) error {
	answer := fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
	switch {
	case status == http.StatusNotFound, status == http.StatusGone:
		return fault.Permanent(fault.FileNotFound, "%s; check the URL", answer)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fault.Permanent(fault.DownloadFailed, "%s; check %s", answer, login)
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return fault.Transient(fault.DownloadFailed, "%s", answer)
	}
	return fault.Permanent(fault.DownloadFailed, "%s", answer)
}
