package belay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/pipeline"
	"github.com/belay-k8s/belay/internal/predict"
	"github.com/belay-k8s/belay/internal/problems"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/manifest"
	"github.com/belay-k8s/belay/plan"
)

// OnConflict says what to do about a field that another writer holds with a different value.
type OnConflict string

// The ways to settle a conflict.
const (
	ConflictStop OnConflict = "stop" // block the plan; the default
	ConflictTake OnConflict = "take" // store the file's value
	ConflictKeep OnConflict = "keep" // leave the other writer's value
)

// PlanOptions decide what a plan does. The zero value plans a plain apply against the cluster.
type PlanOptions struct {
	OnConflict OnConflict
	// Keep lists fields whose live value stays whenever there is one, in the notation of a change's path.
	// [*] stands for every item of a list.
	Keep []string
	// Adopt lists managers whose fields are treated as belay's own, so that the input can remove them.
	Adopt []string
	// Replace allows deleting and creating an object to change an immutable field.
	Replace bool
	// Prune names an ApplySet in the client's namespace. Members that the input no longer holds are deleted.
	Prune string
	// DeleteContents allows pruning a Namespace or a CRD that still holds objects.
	DeleteContents bool
	// Selector and Only take part of the input: by labels, and by KIND/NAME. Neither goes with Prune.
	Selector string
	Only     []string
	// FieldManager is the name that belay writes under. The default is "belay".
	FieldManager string
	// ShowSecrets leaves Secret values in the plan and in the report of its apply.
	ShowSecrets bool
	// Sandbox, if set, plans in the embedded control plane. Such a plan cannot be applied or saved.
	Sandbox *Sandbox
}

// Sandbox is the starting state of a plan in the embedded control plane. The zero value is an empty cluster.
// It needs the program belay-sandbox, beside the running program or on PATH.
type Sandbox struct {
	// Previous is an earlier version of the input, taken as applied with the same options.
	Previous *manifest.Set
	// Present is what else the cluster holds, such as CRDs and policies. It is never pruned.
	// In both, an export that has its managedFields is stored as it is.
	Present *manifest.Set
	// FromCluster starts from a copy of the objects concerned, which needs only the rights to get and list.
	// It does not go with Previous or Present.
	FromCluster bool
	// KubeVersion is the release to emulate, such as "1.34". The default is the cluster's, or else the newest.
	KubeVersion string
}

// Proposal is a plan together with what it takes to carry it out.
type Proposal struct {
	// Plan is for reading. Its objects and values are shared with Apply, so copy one before changing it.
	Plan *plan.Plan

	client  *Client
	result  *pipeline.Result
	options PlanOptions
	// input is nil for a deletion.
	input *manifest.Set
}

func (c *Client) propose(result *pipeline.Result, input *manifest.Set, options PlanOptions) *Proposal {
	return &Proposal{Plan: result.Plan(options.ShowSecrets), client: c, result: result, options: options, input: input}
}

// Plan works out what applying the input would do. It writes nothing.
//
// What is wrong with the input or stands in its way is in the plan, as problems that block it.
// The error is for when there can be no plan at all.
func (c *Client) Plan(ctx context.Context, input *manifest.Set, options PlanOptions) (*Proposal, error) {
	if input == nil || len(input.Documents)+len(input.Problems) == 0 {
		return nil, errors.New("the input holds no objects")
	}
	request, err := c.request(input, options)
	if err != nil {
		return nil, err
	}
	result, err := c.run(ctx, request, options.Sandbox)
	if err != nil {
		return nil, err
	}
	result.Problems = slices.Concat(input.Problems, result.Problems)
	return c.propose(result, input, options), nil
}

func (c *Client) run(ctx context.Context, request pipeline.Request, sandbox *Sandbox) (*pipeline.Result, error) {
	if sandbox != nil && !sandbox.FromCluster {
		for _, set := range []*manifest.Set{sandbox.Present, sandbox.Previous} {
			if unreadable(set) {
				return nil, pipeline.StartError(set.Problems)
			}
		}
		return pipeline.Offline(ctx, request, pipeline.Start{Present: docs(sandbox.Present), Previous: docs(sandbox.Previous), Version: sandbox.KubeVersion})
	}
	cluster, err := c.connected()
	switch {
	case err != nil:
		return nil, err
	case sandbox == nil:
		return pipeline.Against(ctx, cluster.Reader, request)
	case sandbox.Present != nil || sandbox.Previous != nil:
		return nil, errors.New("a plan starts from the cluster or from files, not from both")
	}
	return pipeline.FromCluster(ctx, cluster.Reader, request, sandbox.KubeVersion)
}

func (c *Client) request(input *manifest.Set, o PlanOptions) (pipeline.Request, error) {
	request := pipeline.Request{
		Docs: docs(input), Unreadable: unreadable(input), Namespace: c.options.Namespace, Selector: o.Selector, Only: o.Only,
		ApplySet: o.Prune, DeleteContents: o.DeleteContents, Connect: c.connect, Progress: c.progress,
		Policy: predict.Policy{
			Manager: cmp.Or(o.FieldManager, "belay"), Take: o.OnConflict == ConflictTake, Yield: o.OnConflict == ConflictKeep, Adopt: o.Adopt, Replace: o.Replace,
		},
	}
	if !slices.Contains([]OnConflict{"", ConflictStop, ConflictTake, ConflictKeep}, o.OnConflict) {
		return request, fmt.Errorf("%q is no way to settle a conflict; choose stop, take or keep", o.OnConflict)
	}
	if o.Prune != "" && (o.Selector != "" || len(o.Only) > 0) {
		return request, errors.New("part of the input cannot be taken while pruning, as the rest would be deleted")
	}
	if o.Prune != "" && len(input.Documents) == 0 && !request.Unreadable {
		return request, errors.New("the input holds no objects, so pruning would delete the whole set")
	}
	for _, text := range o.Keep {
		paths, err := fieldpath.ParseList(text)
		if err != nil {
			return request, err
		}
		request.Policy.Keep = append(request.Policy.Keep, paths...)
	}
	return request, nil
}

func docs(set *manifest.Set) []*source.Doc {
	if set == nil {
		return nil
	}
	result := make([]*source.Doc, len(set.Documents))
	for i, d := range set.Documents {
		result[i] = (*source.Doc)(d)
	}
	return result
}

func unreadable(set *manifest.Set) bool {
	return set != nil && problems.FirstError(set.Problems) != nil
}
