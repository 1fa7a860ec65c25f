package plan

// Change is one difference between the live object and what will be stored.
//
// Values are those of decoded JSON, with int64 for integers.
type Change struct {
	// Path names list items by key and quotes odd map keys:
	// spec.containers[name=app].ports[containerPort=53,protocol=UDP], metadata.labels["example.com/a"].
	Path string `json:"path"`
	Op   Op     `json:"op"`
	// For a Reorder, Before and After list the items' keys in order.
	Before any   `json:"before,omitempty"`
	After  any   `json:"after,omitempty"`
	Cause  Cause `json:"cause"`
	// Owner is the other writer whose value this replaces, if any.
	Owner string `json:"owner,omitempty"`
	// KnownAfterApply marks a value that only the real write settles. After is then an example.
	KnownAfterApply bool `json:"knownAfterApply,omitempty"`
}

// Op is the kind of a change.
type Op string

// The kinds of change.
const (
	OpAdd     Op = "add"
	OpRemove  Op = "remove"
	OpChange  Op = "change"
	OpReorder Op = "reorder"
)

// Cause says where a change comes from.
type Cause string

// The causes.
const (
	CauseManifest Cause = "manifest" // the file
	CauseServer   Cause = "server"   // a default or admission
	CauseRepair   Cause = "repair"   // belay clears what the file's change made stale
)
