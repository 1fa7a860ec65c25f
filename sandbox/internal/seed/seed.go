// Package seed gives an offline sandbox its starting state. It writes objects straight into etcd, so that
// their uid, managedFields, status and allocated values stay as another cluster had them.
package seed

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/util/workqueue"

	"github.com/belay-k8s/belay/sandbox/internal/apiserver"
	"github.com/belay-k8s/belay/sandbox/internal/store"
)

// writers is how many objects are encoded or written at once.
const writers = 32

type item struct {
	Group    string          `json:"group"`
	Resource string          `json:"resource"`
	Object   json.RawMessage `json:"object"`
}

type refusal struct {
	Index  int    `json:"index"`
	Reason string `json:"reason"`
}

// Seeder serves POST /belay/seed.
type Seeder struct {
	server    *apiserver.Server
	etcd      *store.Store
	discovery discovery.DiscoveryInterface
	policies  []policyPlugin

	mu sync.Mutex // One batch at a time.
	// settledCRDs is the resourceVersion at which each CRD was last found to be in effect.
	settledCRDs map[string]string
}

// New returns the seeder of an offline server.
func New(server *apiserver.Server, etcd *store.Store) (*Seeder, error) {
	client, err := discovery.NewDiscoveryClientForConfig(server.Loopback)
	if err != nil {
		return nil, err
	}
	policies, err := policyPlugins(server.Plugins)
	return &Seeder{server: server, etcd: etcd, discovery: client, policies: policies}, err
}

func (s *Seeder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.Error(w, "seeding takes a POST", http.StatusMethodNotAllowed)
		return
	}
	var batch struct{ Items []item }
	if err := json.NewDecoder(r.Body).Decode(&batch); err != nil {
		http.Error(w, `the body must be {"items": [{"group", "resource", "object"}]}: `+err.Error(), http.StatusBadRequest)
		return
	}
	refused, err := s.seed(r.Context(), batch.Items)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"refused": refused}) // The client has gone.
}

// seed stores the CRDs and waits for them, so that the rest of the batch can be their objects.
func (s *Seeder) seed(ctx context.Context, items []item) ([]refusal, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var crds, rest []int
	for i, item := range items {
		if item.groupResource() == crdResource {
			crds = append(crds, i)
		} else {
			rest = append(rest, i)
		}
	}
	reasons := make([]error, len(items))
	s.write(ctx, items, crds, nil, reasons)
	if err := await(ctx, s.crdsInEffect); err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		served, err := s.servedResources()
		if err != nil {
			return nil, err
		}
		s.write(ctx, items, rest, served, reasons)
	}
	if err := s.settle(ctx); err != nil {
		return nil, err
	}
	refused := []refusal{}
	for i, reason := range reasons {
		if reason != nil {
			refused = append(refused, refusal{Index: i, Reason: reason.Error()})
		}
	}
	return refused, nil
}

// write stores the items at these indexes, and notes why where it cannot. Of two items for one object, the later wins.
func (s *Seeder) write(ctx context.Context, items []item, indexes []int, served resources, reasons []error) {
	entries := make([]entry, len(indexes))
	workqueue.ParallelizeUntil(ctx, writers, len(indexes), func(n int) {
		entries[n], reasons[indexes[n]] = s.encode(items[indexes[n]], served)
	})
	var latest []int
	seen := map[string]bool{}
	for n, entry := range slices.Backward(entries) {
		if reasons[indexes[n]] == nil && !seen[entry.key] {
			seen[entry.key], latest = true, append(latest, n)
		}
	}
	workqueue.ParallelizeUntil(ctx, writers, len(latest), func(i int) {
		n := latest[i]
		if err := s.etcd.Put(ctx, entries[n].key, entries[n].value); err != nil {
			reasons[indexes[n]] = fmt.Errorf("etcd refuses it: %w", err)
		}
	})
}
