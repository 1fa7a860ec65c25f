package belay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay/internal/pipeline"
	"github.com/belay-k8s/belay/internal/problems"
	"github.com/belay-k8s/belay/internal/removal"
	"github.com/belay-k8s/belay/manifest"
	"github.com/belay-k8s/belay/plan"
)

// Cascade says what becomes of a deleted object's dependents.
type Cascade string

// The ways to cascade.
const (
	CascadeBackground Cascade = "background" // they go after it; the default
	CascadeForeground Cascade = "foreground" // they go before it
	CascadeOrphan     Cascade = "orphan"     // they stay
)

// Deletion says what to delete, and how.
type Deletion struct {
	// Names are KIND/NAME pairs in the client's namespace, with kinds as kubectl takes them.
	Names []string
	// Manifests name further objects. Their content is not looked at.
	Manifests *manifest.Set
	Cascade   Cascade
	// DeleteContents allows deleting a Namespace or a CRD that still holds objects.
	DeleteContents bool
	// IgnoreNotFound makes a missing object a warning.
	IgnoreNotFound bool
}

// PlanDelete works out what would go, and asks admission with a dry run. Apply carries out the proposal.
func (c *Client) PlanDelete(ctx context.Context, d Deletion) (*Proposal, error) {
	propagation, ok := map[Cascade]metav1.DeletionPropagation{
		"": metav1.DeletePropagationBackground, CascadeBackground: metav1.DeletePropagationBackground,
		CascadeForeground: metav1.DeletePropagationForeground, CascadeOrphan: metav1.DeletePropagationOrphan,
	}[d.Cascade]
	if !ok {
		return nil, fmt.Errorf("%q is no way to cascade; choose background, foreground or orphan", d.Cascade)
	}
	if len(d.Names) == 0 && d.Manifests == nil {
		return nil, errors.New("no object is named to delete")
	}
	cluster, err := c.connected()
	if err != nil {
		return nil, err
	}
	c.progress("planning", 0, 0, "")
	result, err := pipeline.Delete(ctx, cluster.Reader, pipeline.Deletion{
		Docs: docs(d.Manifests), Names: d.Names, Namespace: c.options.Namespace, IgnoreNotFound: d.IgnoreNotFound,
		Options: removal.Options{Propagation: propagation, DeleteContents: d.DeleteContents},
	})
	if err != nil {
		return nil, err
	}
	if d.Manifests != nil {
		result.Problems = slices.Concat(d.Manifests.Problems, result.Problems)
	}
	return c.propose(result, nil, PlanOptions{}), nil
}

// Delete is PlanDelete and Apply in one, for a caller that shows the plan to nobody.
// If the plan is blocked, the error is ErrBlocked with the first reason.
func (c *Client) Delete(ctx context.Context, d Deletion, options ApplyOptions) (*plan.Report, error) {
	proposal, err := c.PlanDelete(ctx, d)
	if err != nil {
		return nil, err
	}
	if p := problems.FirstError(proposal.Plan.Problems); p != nil {
		return nil, fmt.Errorf("%w: %s", ErrBlocked, p.Message)
	}
	for _, o := range proposal.Plan.Objects {
		if p := problems.FirstError(o.Problems); p != nil {
			return nil, fmt.Errorf("%w: %s: %s", ErrBlocked, o.Ref, p.Message)
		}
	}
	return c.Apply(ctx, proposal, options)
}
