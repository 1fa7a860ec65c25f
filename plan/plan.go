// Package plan is the value that says what belay will do, and its JSON form.
//
// A Plan holds no client and no callbacks. Every view, from the terminal to the
// web page, is drawn from it. Later releases may add fields, and may add values
// to Code; they keep what is here.
package plan

import "slices"

// FormatVersion is the version of the JSON form that this release writes.
const FormatVersion = 1

// Plan lists what would happen to each object of an input, blocked or not.
type Plan struct {
	FormatVersion int      `json:"formatVersion"`
	Objects       []Object `json:"objects"`
	// Problems are those that belong to no one object.
	Problems []Problem `json:"problems,omitempty"`
}

// Blocked reports whether any problem is an error. A blocked plan can be read but not applied.
func (p *Plan) Blocked() bool {
	return hasError(p.Problems) || slices.ContainsFunc(p.Objects, Object.Blocked)
}

// HasChanges reports whether the plan creates, alters or deletes anything.
// A change of ownership alone is no change.
func (p *Plan) HasChanges() bool {
	return slices.ContainsFunc(p.Objects, func(o Object) bool { return o.Action != None })
}

// Ref names an object. Namespace is empty for a cluster-scoped one.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// String returns a name such as "Deployment shop/web".
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Object is the plan for one object.
type Object struct {
	Ref
	// Source is nil for an object that comes from no file, such as a pruned one.
	Source    *Source   `json:"source,omitempty"`
	Action    Action    `json:"action"`
	CheckedBy CheckedBy `json:"checkedBy"`
	// OwnershipOnly marks an Action of None that is written all the same, to record who owns which field.
	OwnershipOnly bool `json:"ownershipOnly,omitempty"`
	// RestartsPods is true when a workload's controller will replace its pods.
	RestartsPods bool `json:"restartsPods,omitempty"`
	// Predecessor names the hash-suffixed ConfigMap or Secret that this new one takes over from.
	// Changes and Before are then relative to that object.
	Predecessor string    `json:"predecessor,omitempty"`
	Changes     []Change  `json:"changes"`
	Problems    []Problem `json:"problems"`
	// Finalizers will hold a deleted or replaced object until their controllers let go.
	Finalizers []string `json:"finalizers,omitempty"`
	// Dependents go with a deleted or replaced object.
	Dependents []Dependent `json:"dependents,omitempty"`
	// Before and After are the object's content: all but the metadata and status that the server keeps.
	// Before is nil for a new or unchanged object, After for a deleted one.
	Before map[string]any `json:"before,omitempty"`
	After  map[string]any `json:"after,omitempty"`
}

// Blocked reports whether any of the object's problems is an error.
func (o Object) Blocked() bool { return hasError(o.Problems) }

// Dependent is an object that goes with another: one that it owns, or that a Namespace or CRD holds.
type Dependent struct {
	Ref
	Dependents []Dependent `json:"dependents,omitempty"`
}

// Action is what happens to an object.
type Action string

// The actions.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	None    Action = "none"
)

// CheckedBy says what vouches for an object's plan.
type CheckedBy string

// The checks.
const (
	ByCluster    CheckedBy = "cluster"    // a dry run in the cluster
	BySandbox    CheckedBy = "sandbox"    // a dry run in the embedded control plane
	BySchema     CheckedBy = "schema"     // no dry run was possible
	ByComparison CheckedBy = "comparison" // unchanged, so no dry run was needed
)
