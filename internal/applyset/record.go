package applyset

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/object"
)

// Record is a run's hold on the stored record. There is no lock, so another run may narrow it at any time.
type Record struct {
	set Set
	// shared is true if another run wrote the record since the plan. Its members may be still to come.
	shared bool
}

// Widen stores the record that covers the old members and the new, on top of any other run's.
func (s *Set) Widen(ctx context.Context, c *cluster.Cluster) (*Record, error) {
	r := &Record{set: *s}
	if _, needed := s.Widening(); needed {
		return r, r.widen(ctx, c)
	}
	return r, r.Confirm(ctx, c) // the plan may be old
}

// Confirm reads the record, and widens it again if it no longer covers the run's members.
func (r *Record) Confirm(ctx context.Context, c *cluster.Cluster) error {
	now, err := c.Get(ctx, r.set.secrets, r.set.Parent.Namespace, r.set.Parent.Name)
	if err != nil {
		return err
	}
	r.set.live, r.shared = now, r.shared || object.Version(now) != object.Version(r.set.live)
	return r.widen(ctx, c)
}

func (r *Record) widen(ctx context.Context, c *cluster.Cluster) error {
	const tries = 5
	for try := 1; ; try++ {
		request, needed := r.set.Widening()
		if err := r.set.check(); err != nil || !needed {
			return err
		}
		reply, err := c.Write(ctx, request)
		var moved *cluster.MovedError
		if !errors.As(err, &moved) || try == tries {
			r.set.live = reply.Object
			return err
		}
		r.set.live, r.shared = moved.Now, true
	}
}

// Narrow drops the kinds and namespaces in which it finds no member left, and reports whether it wrote the record.
// One that is too wide only costs a few lists, so it gives up at any doubt.
func (r *Record) Narrow(ctx context.Context, c *cluster.Cluster, catalog *cluster.Catalog) bool {
	if r.shared {
		return false
	}
	s := r.set
	s.wanted = s.wanted.union(newExtent())
	listings, _ := s.listings(catalog)
	listings = slices.DeleteFunc(listings, func(l listing) bool { return s.covers(s.wanted, l) })
	for _, l := range listings {
		page, err := c.Page(ctx, l.resource, s.members(l), 1, "")
		if err != nil && !apierrors.IsNotFound(err) {
			return false
		}
		if len(page.Items) > 0 || page.Next != "" {
			s.wanted.add(l.resource.Ref(l.namespace, ""))
		}
	}
	request, needed := s.recording(s.wanted)
	if !needed {
		return false
	}
	_, err := c.Write(ctx, request)
	return err == nil
}

func (s *Set) covers(e extent, l listing) bool {
	return e.kinds.Has(l.resource.GroupKind().String()) && (l.namespace == "" || l.namespace == s.Parent.Namespace || e.namespaces.Has(l.namespace))
}
