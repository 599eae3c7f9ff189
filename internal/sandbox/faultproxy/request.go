package faultproxy

import (
	"net/http"
	"time"
)

// Watch is the verb of a GET that streams events. Every other verb is an HTTP method.
const Watch = "WATCH"

// Class is what requests are counted by.
type Class struct {
	Verb   string
	DryRun bool
}

// Writes reports whether such a request may change the cluster.
func (c Class) Writes() bool { return !c.DryRun && c.Verb != http.MethodGet && c.Verb != Watch }

// Counts holds the number of requests of each class.
type Counts map[Class]int

// Total is the number of all requests.
func (c Counts) Total() int { return c.sum(func(Class) bool { return true }) }

// Writes is the number of requests that may have changed the cluster.
func (c Counts) Writes() int { return c.sum(Class.Writes) }

func (c Counts) sum(include func(Class) bool) (total int) {
	for class, count := range c {
		if include(class) {
			total += count
		}
	}
	return total
}

// Request is what a hook learns of a request.
type Request struct {
	Class
	// Number is 1 for the first request since SetHook.
	Number int
	Path   string
	// Apply marks a server-side apply.
	Apply bool
}

func describe(request *http.Request) Request {
	query := request.URL.Query()
	class := Class{Verb: request.Method, DryRun: query.Has("dryRun")}
	if watch := query.Get("watch"); watch == "true" || watch == "1" {
		class.Verb = Watch
	}
	return Request{Class: class, Path: request.URL.Path, Apply: request.Header.Get("Content-Type") == "application/apply-patch+yaml"}
}

// Fault is a way for a request to fail.
type Fault int

// The faults. The server sees the request only under None and DropAfter. A drop
// closes the whole connection, and so fails the other requests on it too.
const (
	None Fault = iota
	DropBefore
	DropAfter
	TooManyRequests
	InternalError
	Unavailable
	UnsupportedMediaType
)

// Action is what happens to one request. The zero value passes it on.
type Action struct {
	// Delay comes first. A request whose client leaves meanwhile is discarded.
	Delay time.Duration
	Fault Fault
	// RetryAfter is the header of that name, in seconds, for TooManyRequests. The default is 1.
	RetryAfter int
	// Before runs after the delay, while the server knows nothing of the request.
	Before func()
	// After runs once the server has acted, while the client knows nothing of the answer.
	After func()
}

// Hook chooses each request's action. Calls come one at a time, in the order of
// Number. A hook must not block or call the proxy; Before and After may do both.
type Hook func(Request) Action

// At is the hook that acts on one request, and passes the rest.
func At(number int, action Action) Hook {
	return func(request Request) Action {
		if request.Number == number {
			return action
		}
		return Action{}
	}
}
