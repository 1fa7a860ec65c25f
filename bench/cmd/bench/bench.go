package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"time"

	"github.com/belay-k8s/belay/bench/internal/relay"
	"github.com/belay-k8s/belay/bench/internal/stats"
	"github.com/belay-k8s/belay/bench/internal/workload"
)

type bench struct {
	options
	dir     string
	cluster *cluster
	// namespaces are those that the run has created.
	namespaces []string
	// kubeconfigs reach the cluster with each added round trip.
	kubeconfigs map[time.Duration]string

	peers, sizes results
	startups     []stats.Sample
}

// A cell is what one median is taken over.
type cell struct {
	scenario, tool string
	objects        int
	delay          time.Duration
}

type results map[cell][]stats.Sample

// An experiment times each tool at each size in turn, so that noise falls on all alike.
type experiment struct {
	tools     []string
	sizes     []int
	scenarios []scenario
	delays    []time.Duration
	runs      int
	// alone gives each site a server that holds no other's objects. Creating needs that,
	// because each Service on the server slows the creation of the next.
	alone bool
	// into is nil for a run whose times do not count.
	into results
}

func (b *bench) run(ctx context.Context) error {
	if slices.Contains(b.scenarios, startup) {
		if err := b.timeStartups(ctx); err != nil {
			return err
		}
	}
	experiments := b.experiments()
	if len(experiments) == 0 {
		return nil
	}
	kubeconfig := b.kubeconfig
	if kubeconfig == "" {
		kubeconfig = filepath.Join(b.dir, "sandbox.yaml")
		stop, err := startSandbox(ctx, b.sandbox, kubeconfig)
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := b.connect(ctx, kubeconfig); err != nil {
		return err
	}
	if b.kubeconfig != "" {
		defer b.deleteNamespaces(context.WithoutCancel(ctx))
	}
	// This fills each tool's caches on disk, which may be kept by the server's address.
	warmUp := experiment{tools: b.tools, sizes: []int{len(workload.Resources)}, scenarios: []scenario{planChanged, applyChanged}, delays: b.delays, runs: 1}
	for _, e := range append([]experiment{warmUp}, experiments...) {
		if err := b.conduct(ctx, e); err != nil {
			return err
		}
	}
	return nil
}

// experiments go from small to large, so that none meets a server that a larger one has grown.
func (b *bench) experiments() []experiment {
	b.peers, b.sizes = results{}, results{}
	var all []experiment
	if pair := among(b.tools, []string{belay, kubectl}); len(pair) > 0 && slices.Contains(b.scenarios, single.name) {
		all = append(all, experiment{tools: pair, sizes: []int{1}, scenarios: []scenario{single}, delays: b.delays, runs: b.runs * shortRuns, into: b.peers})
	}
	for _, fresh := range []bool{true, false} {
		chosen := slices.DeleteFunc(slices.Clone(compared), func(sc scenario) bool { return sc.fresh != fresh || !slices.Contains(b.scenarios, sc.name) })
		if len(chosen) > 0 {
			all = append(all, experiment{tools: b.tools, sizes: []int{b.objects}, scenarios: chosen, delays: b.delays, runs: b.runs, alone: fresh, into: b.peers})
		}
	}
	if slices.Contains(b.scenarios, scale) && slices.Contains(b.tools, belay) {
		sizes := []int{b.objects, b.objects * scaleFactor}
		all = append(all, experiment{tools: []string{belay}, sizes: sizes, scenarios: compared, delays: b.delays[:1], runs: b.runs, alone: true, into: b.sizes})
	}
	return all
}

// connect writes a kubeconfig for each delay. The relays last as long as ctx.
func (b *bench) connect(ctx context.Context, kubeconfig string) (err error) {
	if b.cluster, err = openCluster(kubeconfig); err != nil {
		return err
	}
	b.kubeconfigs = map[time.Duration]string{}
	for _, delay := range append([]time.Duration{0}, b.delays...) {
		address := b.cluster.address
		if delay > 0 {
			listener, err := relay.Listen(address, delay)
			if err != nil {
				return err
			}
			context.AfterFunc(ctx, func() { listener.Close() })
			address = listener.Addr().String()
		}
		b.kubeconfigs[delay] = filepath.Join(b.dir, "kubeconfig-"+delay.String())
		if err := b.cluster.writeKubeconfig(b.kubeconfigs[delay], address); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) conduct(ctx context.Context, e experiment) error {
	var sites []*site
	for _, tool := range e.tools {
		for _, size := range e.sizes {
			s, err := b.openSite(ctx, tool, size)
			if err != nil {
				return err
			}
			sites = append(sites, s)
		}
	}
	round := b.round
	if e.alone {
		round = b.roundAlone
	}
	for range e.runs {
		for _, delay := range e.delays {
			if err := round(ctx, e, sites, delay); err != nil {
				return err
			}
		}
		sites = append(sites[1:], sites[0]) // Another goes first next time.
	}
	return b.vacate(ctx, sites...)
}

func (b *bench) roundAlone(ctx context.Context, e experiment, sites []*site, delay time.Duration) error {
	for _, s := range sites {
		if err := b.round(ctx, e, []*site{s}, delay); err != nil {
			return err
		}
		if err := b.vacate(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) round(ctx context.Context, e experiment, sites []*site, delay time.Duration) error {
	for _, sc := range e.scenarios {
		for _, s := range sites {
			label := fmt.Sprintf("%-13s %5d objects  +%-5s %-8s", sc.name, s.live.Objects, delay, s.tool)
			sample, err := b.play(ctx, s, sc, delay, e.into != nil)
			if err != nil {
				return fmt.Errorf("%s on %s, %d objects, +%s: %w", s.tool, sc.name, s.live.Objects, delay, err)
			}
			if e.into != nil {
				log.Printf("%s %7.3f s %6.0f requests %4.0f MB", label, sample.Seconds, sample.Requests, sample.Megabytes)
				key := cell{sc.name, s.tool, s.live.Objects, delay}
				e.into[key] = append(e.into[key], sample)
			}
		}
	}
	return nil
}
