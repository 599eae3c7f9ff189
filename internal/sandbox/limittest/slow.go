package limittest

import (
	"io"
	"net/http"
	"strings"
	"time"
)

// SlowServer answers every request with an empty map after that long, and with no network. It is for synctest.
type SlowServer time.Duration

// RoundTrip waits, unless the request is given up first.
func (s SlowServer) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case <-request.Context().Done():
		return nil, request.Context().Err()
	case <-time.After(time.Duration(s)):
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, nil
	}
}
