package fault

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// Recover turns a panic into an Internal error in *err, when deferred. Every
// goroutine that does an operation's work needs it: a panic elsewhere would
// end the process before the state is returned.
func Recover(err *error) {
	value := recover()
	if value == nil {
		return
	}
	// Any other panic value could hold the data that was being handled.
	what := fmt.Sprintf("panic with a %T", value)
	if runtimeErr, ok := value.(runtime.Error); ok {
		what = runtimeErr.Error()
	}
	*err = Permanent(Internal, "internal error, please report it: %s\n%s", what, debug.Stack())
}
