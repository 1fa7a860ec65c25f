//go:build unix

package faults

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/belay-k8s/belay/internal/sandbox"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

const manySeeds, oneSeed = "BELAY_FAULT_SEEDS", "BELAY_FAULT_SEED"

// restarts picks the few seeds in which the server is killed. They take turns on a server of their own.
func restarts(seed uint64) bool { return seed%50 == 3 }

func TestSeeds(t *testing.T) {
	const quick, workers = 40, 12
	first, last := uint64(1), number(t, manySeeds, quick)
	if seed := number(t, oneSeed, 0); seed > 0 {
		first, last = seed, seed
	}
	binary, cache := testenv.Binary(t), t.TempDir()
	t.Setenv("KUBE_EDITOR", `sed -i.bak "s/ rev: .*/ rev: new/"`)
	// With no sandbox to rehearse in, objects for a new namespace are checked by schema, which is cheaper.
	t.Setenv("BELAY_SANDBOX", filepath.Join(cache, "none"))

	queues := map[bool]chan uint64{false: make(chan uint64, last), true: make(chan uint64, last)}
	for seed := first; seed <= last; seed++ {
		queues[restarts(seed)] <- seed
	}
	total := newTally()
	var mutex sync.Mutex
	var group sync.WaitGroup
	for durable, queue := range queues {
		if close(queue); len(queue) == 0 {
			continue
		}
		s, n := newSite(t, binary, cache, durable), min(workers, len(queue))
		if durable {
			n = 1
		}
		for worker := range n {
			namespace := fmt.Sprint("worker-", worker)
			s.api().create(t, build("v1", "Namespace", "", namespace, ""))
			group.Go(func() {
				for seed := range queue {
					t.Run(fmt.Sprint(seed), func(t *testing.T) {
						r := newRun(t, seed, s, namespace)
						r.play()
						mutex.Lock()
						defer mutex.Unlock()
						total.add(r.tally)
					})
				}
			})
		}
	}
	group.Wait()
	t.Logf("runs: %v\nfaults: %v\nof those, on a write: %v\nthe other writer: %v\nreported: %v", total.endings, total.fired, total.hitWrites, total.deeds, total.states)
	for _, f := range append(slices.Clone(drawn), restart) {
		if last-first >= 499 && total.fired[f] == 0 {
			t.Errorf("the fault %q never fired", f)
		}
	}
}

func number(t *testing.T, variable string, otherwise uint64) uint64 {
	if os.Getenv(variable) == "" {
		return otherwise
	}
	n, err := strconv.ParseUint(os.Getenv(variable), 10, 24)
	if err != nil || n == 0 {
		t.Fatalf("%s must be a positive number", variable)
	}
	return n
}

// tally counts what really happened.
type tally struct {
	fired, hitWrites map[fault]int
	deeds, endings   map[string]int
	states           map[plan.State]int
}

func newTally() tally {
	return tally{map[fault]int{}, map[fault]int{}, map[string]int{}, map[string]int{}, map[plan.State]int{}}
}

func (t tally) add(other tally) {
	sum(t.fired, other.fired)
	sum(t.hitWrites, other.hitWrites)
	sum(t.deeds, other.deeds)
	sum(t.endings, other.endings)
	sum(t.states, other.states)
}

func sum[K comparable](total, part map[K]int) {
	for key, n := range part {
		total[key] += n
	}
}

// site is a sandbox. One with a data folder can be restarted.
type site struct {
	options sandbox.Options
	cache   string
	current atomic.Pointer[incarnation]
}

type incarnation struct {
	*sandbox.Server
	api api
}

func newSite(t *testing.T, binary, cache string, durable bool) *site {
	s := &site{options: sandbox.Options{Binary: binary}, cache: cache}
	if durable {
		s.options.DataDir = t.TempDir()
	}
	must(t, s.start(t))
	t.Cleanup(func() { s.current.Load().Stop() })
	return s
}

func (s *site) start(t *testing.T) error {
	server, err := sandbox.Start(context.Background(), s.options)
	if err == nil {
		s.current.Store(&incarnation{server, newAPI(t, server.Config)})
	}
	return err
}

// restart kills the server, which must keep every write that it has acknowledged.
func (s *site) restart(t *testing.T) {
	s.current.Load().Kill()
	if err := s.start(t); err != nil {
		t.Errorf("restarting the server: %v", err)
	}
}

func (s *site) api() api           { return s.current.Load().api }
func (s *site) kubeconfig() string { return s.current.Load().Kubeconfig }
