package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/belay-k8s/belay/bench/internal/stats"
	"github.com/belay-k8s/belay/bench/internal/workload"
)

// A site is a namespace and a folder of manifests that one tool has to itself.
type site struct {
	tool, dir string
	// live is the workload that the cluster holds, unless objects is empty.
	live    workload.Workload
	objects map[string]stored
}

func (b *bench) openSite(ctx context.Context, tool string, objects int) (*site, error) {
	namespace, err := b.cluster.createNamespace(ctx, "bench-"+tool+"-")
	if err != nil {
		return nil, err
	}
	b.namespaces = append(b.namespaces, namespace)
	return &site{tool: tool, dir: filepath.Join(b.dir, namespace), live: workload.Workload{Namespace: namespace, Objects: objects}}, nil
}

// deleteNamespaces must follow the last timing, as a controller does its work some seconds later.
func (b *bench) deleteNamespaces(ctx context.Context) {
	for _, namespace := range b.namespaces {
		if err := b.cluster.deleteNamespace(ctx, namespace); err != nil {
			log.Printf("namespace %s is left behind: %v", namespace, err)
		}
	}
}

// play sets a scenario up, runs it, and checks that the tool did the work.
func (b *bench) play(ctx context.Context, s *site, sc scenario, delay time.Duration, timed bool) (sample stats.Sample, err error) {
	if !sc.fresh && len(s.objects) == 0 {
		if _, err := b.play(ctx, s, create, 0, false); err != nil {
			return sample, err
		}
	}
	input := s.live
	if sc.changes {
		input.Release++
	}
	if err := input.Write(s.dir); err != nil {
		return sample, err
	}
	var output []byte
	invoke := func() (err error) {
		sample, output, err = b.invoke(ctx, s, sc, delay)
		return err
	}
	var requests float64
	if timed {
		requests, err = b.cluster.observe(ctx, invoke)
	} else {
		err = invoke()
	}
	if err != nil {
		return sample, err
	}
	sample.Requests = requests
	now, err := b.cluster.read(ctx, s.live.Namespace)
	if err != nil {
		return sample, err
	}
	if sc.writes {
		s.live = input
	} else if err := checkPlan(tools[s.tool].named(output), s.objects, input); err != nil {
		return sample, err
	}
	before := s.objects
	s.objects = now
	return sample, checkCluster(before, now, s.live)
}

// vacate deletes the sites' objects.
func (b *bench) vacate(ctx context.Context, sites ...*site) error {
	for _, s := range sites {
		s.objects = nil
		if err := b.cluster.empty(ctx, s.live.Namespace); err != nil {
			return err
		}
	}
	return nil
}

// checkPlan wants named to be the objects that input changes, and no others.
func checkPlan(named []string, live map[string]stored, input workload.Workload) error {
	markers := input.Markers()
	maps.DeleteFunc(markers, func(name, marker string) bool { return live[name].marker == marker })
	if want := slices.Sorted(maps.Keys(markers)); !slices.Equal(named, want) {
		return fmt.Errorf("the plan names %v, but what changed is %v", named, want)
	}
	return nil
}

// checkCluster wants the cluster to hold the workload, with no write to an object that needed none.
func checkCluster(before, now map[string]stored, want workload.Workload) error {
	if len(now) != want.Objects {
		return fmt.Errorf("the cluster holds %d objects, not %d", len(now), want.Objects)
	}
	for name, marker := range want.Markers() {
		if now[name].marker != marker {
			return fmt.Errorf("the cluster holds %s at %q, not %q", name, now[name].marker, marker)
		}
		if before[name].marker == marker && before[name].version != now[name].version {
			return fmt.Errorf("%s was written, though it had not changed", name)
		}
	}
	return nil
}
