package kustomize

import (
	"runtime"
	"strings"
)

// quietLog takes the standard log during a build. Kustomize writes objects'
// values there, and on some input calls log.Fatal, which would end the process.
type quietLog struct{}

// Write drops the text, and turns log.Fatal into a panic that the build recovers.
func (quietLog) Write(text []byte) (int, error) {
	callers := make([]uintptr, 8)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, "log.Fatal") {
			panic(string(text))
		}
	}
	return len(text), nil
}
