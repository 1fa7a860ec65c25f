package edit

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/plan"
)

// Kinds remembers for a short while what a server offers, so that browsing and watching
// an object cost one request each. Writes never use it. The zero value is ready to use.
type Kinds struct{ last atomic.Pointer[discovered] }

type discovered struct {
	catalog *cluster.Catalog
	at      time.Time
}

// Refresh asks the server what it offers.
func (k *Kinds) Refresh(ctx context.Context, r *cluster.Reader) (*cluster.Catalog, error) {
	catalog, err := r.Discover(ctx)
	if err == nil {
		k.last.Store(&discovered{catalog, time.Now()})
	}
	return catalog, err
}

// Named finds a resource as kubectl names it. It asks the server before it says that there is none.
func (k *Kinds) Named(ctx context.Context, r *cluster.Reader, name string) (*cluster.Catalog, cluster.Resource, error) {
	const fresh = 30 * time.Second
	if last := k.last.Load(); last != nil && time.Since(last.at) < fresh {
		if resource, err := last.catalog.Named(name); err == nil {
			return last.catalog, resource, nil
		}
	}
	catalog, err := k.Refresh(ctx, r)
	if err != nil {
		return nil, cluster.Resource{}, err
	}
	resource, err := catalog.Named(name)
	return catalog, resource, err
}

// NotFound returns the error for an object that does not exist, in the form that Kubernetes libraries recognize.
func NotFound(ref plan.Ref) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Message: ref.String() + " does not exist",
	}}
}
