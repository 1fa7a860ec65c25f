package main

import (
	"maps"
	"net/url"
	"testing"

	"github.com/belay-k8s/belay/bench/internal/workload"
)

func holding(w workload.Workload) map[string]stored {
	objects := map[string]stored{}
	for name, marker := range w.Markers() {
		objects[name] = stored{marker: marker, version: marker}
	}
	return objects
}

func TestChecksCatchWorkLeftUndoneOrOverdone(t *testing.T) {
	next := workload.Workload{Objects: 4, Release: 1}
	before, after := holding(workload.Workload{Objects: 4}), holding(next)
	rewritten, short := maps.Clone(after), maps.Clone(after)
	rewritten["service-0000"] = stored{marker: "release-0", version: "later"}
	delete(short, "service-0000")
	for name, c := range map[string]struct {
		err  error
		good bool
	}{
		"exact plan":     {checkPlan([]string{"deployment-0000"}, before, next), true},
		"empty plan":     {checkPlan(nil, before, next), false},
		"too wide plan":  {checkPlan([]string{"deployment-0000", "service-0000"}, before, next), false},
		"applied":        {checkCluster(before, after, next), true},
		"created":        {checkCluster(nil, after, next), true},
		"not applied":    {checkCluster(before, before, next), false},
		"needless write": {checkCluster(before, rewritten, next), false},
		"object missing": {checkCluster(nil, short, next), false},
	} {
		if (c.err == nil) != c.good {
			t.Errorf("%s: got error %v", name, c.err)
		}
	}
}

func TestOnlyLoopbackIsAccepted(t *testing.T) {
	for host, want := range map[string]bool{
		"127.0.0.1:6443": true, "[::1]:6443": true, "localhost": true,
		"192.0.2.1:6443": false, "localhost.invalid": false, "": false,
	} {
		if got := isLoopback(&url.URL{Scheme: "https", Host: host}); got != want {
			t.Errorf("%q: got %v, want %v", host, got, want)
		}
	}
}
