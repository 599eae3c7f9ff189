package faultproxy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// writeTimeout bounds a write that no client may be waiting for.
const writeTimeout = time.Minute

func (p *Proxy) serve(writer http.ResponseWriter, incoming *http.Request) {
	// A write is passed on whole or not at all.
	body, err := io.ReadAll(incoming.Body)
	if err != nil {
		return
	}
	incoming.Body = io.NopCloser(bytes.NewReader(body))
	request := describe(incoming)
	action := p.decide(&request)
	select {
	case <-time.After(action.Delay):
	case <-incoming.Context().Done():
		return
	}
	if action.Before != nil {
		action.Before()
	}
	switch action.Fault {
	case DropBefore:
		drop(incoming)
	case TooManyRequests:
		writer.Header().Set("Retry-After", strconv.Itoa(cmp.Or(action.RetryAfter, 1)))
		// As from the server's own flow control, the pause is in the header alone.
		http.Error(writer, "Too many requests, please try again later.", http.StatusTooManyRequests)
	case InternalError:
		refuse(writer, http.StatusInternalServerError, metav1.StatusReasonInternalError)
	case Unavailable:
		refuse(writer, http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable)
	case UnsupportedMediaType:
		refuse(writer, http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType)
	default:
		p.pass(writer, incoming, request, action)
	}
}

func (p *Proxy) pass(writer http.ResponseWriter, incoming *http.Request, request Request, action Action) {
	answered := func() {}
	if request.Writes() {
		p.addWriting(1)
		answered = sync.OnceFunc(func() { p.addWriting(-1) })
		defer answered()
		if incoming.Context().Err() != nil {
			return
		}
		ctx, cancel := context.WithTimeout(context.WithoutCancel(incoming.Context()), writeTimeout)
		defer cancel()
		incoming = incoming.WithContext(ctx)
	}
	forward := *p.forward
	if request.Verb == Watch {
		forward.FlushInterval = -1
	}
	forward.ModifyResponse = func(*http.Response) error {
		answered()
		if action.After != nil {
			action.After()
		}
		if action.Fault == DropAfter {
			return http.ErrAbortHandler
		}
		return nil
	}
	forward.ServeHTTP(writer, incoming)
}

// drop closes the socket under a request, with no goodbye from TLS or HTTP/2.
func drop(request *http.Request) {
	if connection, ok := request.Context().Value(connectionKey{}).(*tls.Conn); ok {
		_ = connection.NetConn().Close()
	}
}

func refuse(writer http.ResponseWriter, code int32, reason metav1.StatusReason) {
	writer.Header().Set("Content-Type", "application/json")
	writer.WriteHeader(int(code))
	_ = json.NewEncoder(writer).Encode(metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure, Code: code, Reason: reason, Message: "the proxy injected this fault",
	})
}
