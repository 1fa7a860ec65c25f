package main

import "time"

// A scenario is one command on a known state of the cluster.
type scenario struct {
	name, title string
	// writes is set for an apply, and clear for a plan.
	writes bool
	// changes is set if the input is one release ahead of the cluster.
	changes bool
	// fresh is set if the namespace starts empty.
	fresh bool
	// targets are the least speedups over the faster peer, by added round trip.
	targets map[time.Duration]float64
}

func targets(loopback, delayed float64) map[time.Duration]float64 {
	return map[time.Duration]float64{0: loopback, 20 * time.Millisecond: delayed}
}

var (
	create       = scenario{name: "create", title: "Create all", writes: true, fresh: true, targets: targets(1.2, 5)}
	planSame     = scenario{name: "plan-same", title: "Plan, nothing changed", targets: targets(6, 6)}
	applySame    = scenario{name: "apply-same", title: "Apply, nothing changed", writes: true, targets: targets(6, 6)}
	planChanged  = scenario{name: "plan-changed", title: "Plan, 5% changed", changes: true, targets: targets(3, 4)}
	applyChanged = scenario{name: "apply-changed", title: "Apply, 5% changed", writes: true, changes: true, targets: targets(3, 4)}
	single       = scenario{name: "single", title: "Plan, one changed Deployment", changes: true, targets: targets(1, 1)}

	// compared starts with create, whose objects the others can then use.
	compared = []scenario{create, planSame, applySame, planChanged, applyChanged}
)

const (
	scale   = "scale"
	startup = "startup"

	// scaleFactor times the objects may take scaleTarget times as long, in less than scaleMegabytes.
	scaleFactor    = 10
	scaleTarget    = 12
	scaleMegabytes = 500

	// shortRuns multiplies -runs for what is over quickly, and so is noisy.
	shortRuns = 3
)

var scenarioNames = []string{
	create.name, planSame.name, applySame.name, planChanged.name, applyChanged.name, single.name, scale, startup,
}
