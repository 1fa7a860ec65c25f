package belay

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/saved"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/manifest"
)

// WritePlan saves a proposal from Plan to a file of mode 0600, for ReadPlan.
// The file holds the input with its Secret values, and is tied to the client's cluster.
func (c *Client) WritePlan(ctx context.Context, p *Proposal, path string) error {
	switch {
	case p == nil || p.client != c || p.input == nil:
		return errors.New("only a proposal from this client's Plan can be saved")
	case p.options.Sandbox != nil:
		return errors.New("a plan from the sandbox cannot be saved, since it cannot be applied; plan against the cluster")
	case p.result.Blocked():
		return ErrBlocked
	}
	identity, err := c.identify(ctx)
	if err != nil {
		return err
	}
	o := p.options
	file := &saved.Plan{Cluster: identity, Namespace: c.options.Namespace, Objects: saved.Record(p.result.Steps), Options: saved.Options{
		OnConflict: string(o.OnConflict), Keep: o.Keep, Adopt: o.Adopt, Replace: o.Replace, Prune: o.Prune,
		DeleteContents: o.DeleteContents, Selector: o.Selector, Only: o.Only, FieldManager: o.FieldManager,
	}}
	seen := map[*source.File]bool{}
	for _, doc := range docs(p.input) {
		if f := doc.File(); !seen[f] {
			seen[f], file.Files = true, append(file.Files, saved.File{Name: f.Name, Text: f.Text})
		}
	}
	if err := saved.Write(path, file); err != nil {
		return fmt.Errorf("cannot save the plan: %w", err)
	}
	return nil
}

// ReadPlanOptions say how a saved plan is shown. What it does was settled when it was saved.
type ReadPlanOptions struct {
	// ShowSecrets leaves Secret values in the plan and in the report of its apply.
	ShowSecrets bool
}

// ReadPlan opens a saved plan and checks all of it against the cluster as it is now.
// Each object that would no longer get the saved changes blocks the proposal, with what differs.
func (c *Client) ReadPlan(ctx context.Context, path string, view ReadPlanOptions) (*Proposal, error) {
	file, err := saved.Read(path)
	if err != nil {
		return nil, err
	}
	identity, err := c.identify(ctx)
	if err != nil {
		return nil, err
	}
	if !identity.Is(file.Cluster) {
		return nil, fmt.Errorf("%s was planned against another cluster, at %s; pick that one with --context, or plan again", path, file.Cluster.Server)
	}
	input := &manifest.Set{}
	for _, f := range file.Files {
		parsed := manifest.Parse(f.Name, []byte(f.Text))
		input.Documents, input.Problems = append(input.Documents, parsed.Documents...), append(input.Problems, parsed.Problems...)
	}
	o := file.Options
	options := PlanOptions{
		OnConflict: OnConflict(o.OnConflict), Keep: o.Keep, Adopt: o.Adopt, Replace: o.Replace, Prune: o.Prune,
		DeleteContents: o.DeleteContents, Selector: o.Selector, Only: o.Only, FieldManager: o.FieldManager,
	}
	options.ShowSecrets = view.ShowSecrets
	inNamespace := *c
	inNamespace.options.Namespace = file.Namespace
	fresh, err := inNamespace.Plan(ctx, input, options)
	if err != nil {
		return nil, err
	}
	fresh.result.Problems = append(fresh.result.Problems, file.Check(fresh.result.Steps)...)
	return c.propose(fresh.result, nil, options), nil
}

func (c *Client) identify(ctx context.Context) (saved.Cluster, error) {
	connection, err := c.connected()
	if err != nil {
		return saved.Cluster{}, err
	}
	namespaces := cluster.Resource{Plural: "namespaces"}
	namespaces.Version = "v1"
	system, err := connection.Get(ctx, namespaces, "", "kube-system")
	if err != nil && !apierrors.IsForbidden(err) {
		return saved.Cluster{}, connection.Unreachable(err)
	}
	return saved.Cluster{Server: connection.Host(), UID: object.UID(system)}, nil
}
