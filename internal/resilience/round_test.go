package resilience

import (
	"math/rand/v2"
	"time"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/faultproxy"
)

// round is the life of one deployment: create, update and delete.
type round struct {
	*world
	host   host
	random *rand.Rand
	// others are the objects that must survive it.
	others census
	// weather chooses the action for each request at which nobody is killed.
	weather faultproxy.Hook
	// landed hears of each kill that ended an operation. If it is nil, nothing is killed.
	landed func(operation string)
}

func (r round) play() {
	r.t.Helper()
	s := newScenario(r.random)
	r.t.Logf("before:\n%safter:\n%s", manifestOf(s.before), manifestOf(s.after))
	if r.converge("create", s.before) {
		r.converge("update", s.after)
	}
	for killed := r.attempt("delete", len(s.after)); killed; {
		killed = r.again("delete", len(s.after))
	}
	r.requireExactly(r.others, nil)
}

// converge reports false if, after a kill, the user goes straight to uninstall.
func (r round) converge(operation string, wanted []object) bool {
	r.t.Helper()
	r.host.define(wanted)
	for killed := r.attempt(operation, len(wanted)); killed; killed = r.again(operation, len(wanted)) {
		if r.random.IntN(4) == 0 {
			r.t.Log("going straight to uninstall")
			return false
		}
	}
	r.requireExactly(r.others, wanted)
	r.host.requireEmptyPlan()
	return true
}

// again repeats a killed operation, and sometimes kills the repeat too.
func (r round) again(operation string, objects int) (killed bool) {
	r.t.Helper()
	if r.random.IntN(4) > 0 {
		r.landed = nil
	}
	return r.attempt(operation, objects)
}

func (r round) attempt(operation string, objects int) (killed bool) {
	r.t.Helper()
	defer r.proxy.SetHook(r.weather)
	if r.landed == nil {
		r.proxy.SetHook(r.weather)
		return r.host.run(operation, nil)
	}
	victim, point := r.newVictim(), newKillPoint(r.random, objects)
	r.proxy.SetHook(point.hook(victim, r.weather))
	killed = r.host.run(operation, victim)
	r.proxy.Drain()
	r.t.Logf("%s with a kill at %+v: landed %v, after %v", operation, point, killed, r.proxy.Counts())
	if killed {
		r.landed(operation)
	}
	return killed
}

// killPoint is a moment in an operation.
type killPoint struct {
	// number counts all requests, or only the real writes.
	number     int
	writesOnly bool
	// after waits for the server to act.
	after bool
	// delay lets the victim go on, so that the kill may fall between requests, or in a write of the state.
	delay time.Duration
}

func newKillPoint(random *rand.Rand, objects int) killPoint {
	point := killPoint{number: 1 + random.IntN(3*objects), after: random.IntN(2) == 0}
	if point.writesOnly = random.IntN(3) > 0; point.writesOnly {
		point.number = 1 + random.IntN(objects)
	}
	if random.IntN(4) == 0 {
		point.delay = time.Duration(1+random.IntN(20_000)) * time.Microsecond
	}
	return point
}

func (p killPoint) hook(victim *victim, weather faultproxy.Hook) faultproxy.Hook {
	seen := 0
	return func(request faultproxy.Request) faultproxy.Action {
		_, _ = victim.process()
		if !p.writesOnly || request.Writes() {
			if seen++; seen == p.number {
				return p.action(victim)
			}
		}
		return weather(request)
	}
}

func (p killPoint) action(victim *victim) faultproxy.Action {
	switch {
	case p.delay > 0:
		return faultproxy.Action{Before: func() { time.AfterFunc(p.delay, victim.kill) }}
	case p.after:
		return faultproxy.Action{After: victim.kill, Fault: faultproxy.DropAfter}
	}
	return faultproxy.Action{Before: victim.kill, Fault: faultproxy.DropBefore}
}

func calm(faultproxy.Request) faultproxy.Action { return faultproxy.Action{} }
