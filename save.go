package belay

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/belay-k8s/belay/internal/edit"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/problems"
	"github.com/belay-k8s/belay/plan"
)

// Edit is an object that was opened for editing. It is a plain value: it can go to a browser
// as JSON, and be saved later by another Client for the same cluster.
type Edit struct {
	// Object and Lines describe the object as it was opened. Preview and Save do not need them.
	Object plan.Ref `json:"object"`
	Lines  []Line   `json:"lines,omitempty"`
	// Base is the copy that was opened, in a private form. It holds a Secret's values if Text does.
	// Opening the object again with the same options gives the same Base until its content changes.
	Base string `json:"base"`
	// Text is the YAML to change. It has no status and none of the metadata that the server keeps.
	Text string `json:"text"`
	// Resolutions settle conflicts, by [Conflict.ID].
	Resolutions map[string]Side `json:"resolutions,omitempty"`
	// ShowSecrets puts a Secret's values in conflicts. Plans and errors never have them.
	ShowSecrets bool `json:"showSecrets,omitempty"`
}

// Side is one of the two versions in a conflict.
type Side string

// The sides.
const (
	Mine   Side = "mine"   // what the edit's text says
	Theirs Side = "theirs" // what the cluster has
)

// Conflict is a place that the edit and another writer changed in different ways.
type Conflict struct {
	// ID stands for the place and the other writer's value. If that changes again, so does
	// the ID, so a resolution never overwrites a value that its author has not seen.
	ID   string `json:"id"`
	Path string `json:"path"`
	// Line is that of the place in the edit's text, or of the nearest thing around it.
	Line int `json:"line"`
	// Base, Mine and Theirs are YAML, and empty where that version has no value.
	// Where both moved the items of a list, they are the items' keys.
	Base   string `json:"base"`
	Mine   string `json:"mine"`
	Theirs string `json:"theirs"`
	// Writer is the other writer. It is empty for a removal, of which the server keeps no record.
	Writer string `json:"writer,omitempty"`
}

// EditResult says what an edit does, or what stands in its way.
type EditResult struct {
	// State is NotStarted after a preview, and Done, Unchanged, Failed or Unknown after a save.
	State plan.State `json:"state"`
	// Plan has one object. The lines of its problems are those of the edit's text.
	Plan plan.Plan `json:"plan"`
	// Conflicts are those with no resolution yet. Each is an error in the plan too.
	Conflicts []Conflict `json:"conflicts,omitempty"`
}

// OpenOptions say how to print an object.
type OpenOptions struct {
	// ShowSecrets prints a Secret's values, under stringData where they are text.
	// Otherwise each is a placeholder, which keeps the stored value if it is left as it is.
	ShowSecrets bool
}

// Open reads an object for editing. Kind is spelled as for kubectl, such as "deploy" or
// "widgets.example.com". An empty namespace is the client's. If there is no such object,
// the error satisfies IsNotFound of k8s.io/apimachinery/pkg/api/errors.
func (c *Client) Open(ctx context.Context, kind, namespace, name string, options OpenOptions) (Edit, error) {
	k, live, err := c.getNamed(ctx, kind, namespace, name)
	if err != nil {
		return Edit{}, err
	}
	base := edit.Open(k, live, options.ShowSecrets)
	return Edit{Object: object.RefOf(live), Lines: blamed(edit.Lines(k, live, base.Content)), Base: base.Encode(), Text: base.Text()}, nil
}

// Preview says what [Client.Save] would do, by a dry run. Conflicts, faults in
// the text and the server's refusal are no error: they block the result's plan.
func (c *Client) Preview(ctx context.Context, e Edit) (EditResult, error) {
	request, err := c.editRequest(ctx, e)
	if err != nil {
		return EditResult{State: plan.NotStarted}, err
	}
	outcome, err := edit.Preview(ctx, c.cluster.Reader, request)
	return editResult(outcome), err
}

// Save merges the changes in the edit's text with those that others made since it was opened, and
// writes the result as the manager "belay-edit". It merges again if another writer gets in first.
// It never writes to an object that was deleted or recreated. A text with no object changes nothing.
//
// The error is nil only if the result's State is Done or Unchanged. If the result's plan is
// blocked, its problems say why: mend the text or add resolutions, and save the same Edit again.
// After a save, open the object again for further changes.
func (c *Client) Save(ctx context.Context, e Edit) (EditResult, error) {
	request, err := c.editRequest(ctx, e)
	if err != nil {
		return EditResult{State: plan.Failed}, err
	}
	outcome, err := edit.Save(ctx, c.cluster, request)
	if p := problems.FirstError(outcome.Object.Problems); p != nil {
		err = fmt.Errorf("%s was not saved: %s", outcome.Object.Ref, p.Message)
	}
	return editResult(outcome), err
}

func (c *Client) editRequest(ctx context.Context, e Edit) (edit.Request, error) {
	request := edit.Request{Text: e.Text, ShowSecrets: e.ShowSecrets, KeepMine: map[string]bool{}}
	for id, side := range e.Resolutions {
		if side != Mine && side != Theirs {
			return request, fmt.Errorf("a conflict's resolution is %q; it must be %q or %q", side, Mine, Theirs)
		}
		request.KeepMine[id] = side == Mine
	}
	connection, err := c.connected()
	if err != nil {
		return request, err
	}
	if request.Base, err = edit.ParseBase(e.Base); err != nil {
		return request, err
	}
	catalog, err := c.kinds.Refresh(ctx, connection.Reader)
	if err != nil {
		return request, err
	}
	ref := object.RefOf(request.Base.Content)
	if request.Kind.Resource, err = catalog.Kind(ref.APIVersion, ref.Kind); err != nil {
		return request, err
	}
	request.Kind.Schema, err = connection.Schema(ctx, catalog, request.Kind.Resource)
	return request, err
}

func editResult(outcome edit.Outcome) EditResult {
	result := EditResult{State: outcome.State, Plan: plan.Plan{FormatVersion: plan.FormatVersion, Objects: []plan.Object{outcome.Object}}}
	for _, c := range outcome.Conflicts {
		result.Conflicts = append(result.Conflicts, Conflict(c))
	}
	return result
}

func (c *Client) getNamed(ctx context.Context, kind, namespace, name string) (k edit.Kind, live object.Object, err error) {
	connection, err := c.connected()
	if err != nil {
		return k, nil, err
	}
	if name == "" {
		return k, nil, errors.New("the object's name is empty")
	}
	catalog, resource, err := c.kinds.Named(ctx, connection.Reader, kind)
	if err != nil {
		return k, nil, err
	}
	ref := resource.Ref(cmp.Or(namespace, c.options.Namespace), name)
	if live, err = connection.Get(ctx, resource, ref.Namespace, name); err != nil {
		return k, nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	if live == nil {
		return k, nil, edit.NotFound(ref)
	}
	k.Resource = resource
	k.Schema, err = connection.Schema(ctx, catalog, resource)
	return k, live, err
}
