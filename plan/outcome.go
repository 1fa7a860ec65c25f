package plan

// Result says what an apply did to one object of its plan.
type Result struct {
	Object Ref    `json:"object"`
	Action Action `json:"action"`
	State  State  `json:"state"`
	// Message says why an object failed, or what a pending one waits for.
	Message string `json:"message,omitempty"`
	// Drift is what changed in the live object since the plan, where that stopped the write.
	Drift []Change `json:"drift,omitempty"`
	// Warnings arose during the write, such as a stored value that differs from the planned one.
	Warnings []Problem `json:"warnings,omitempty"`
}

// State is the fate of one object's write.
type State string

// The states.
const (
	Unchanged  State = "unchanged"   // no write was needed
	Done       State = "done"        // written, or deleted and gone
	Pending    State = "pending"     // accepted, but not ready or not gone when time ran out
	Failed     State = "failed"      // the write did not happen, or a replaced object was not created again
	Unknown    State = "unknown"     // the answer was lost, and the write may have happened
	NotStarted State = "not-started" // the run stopped before it
)

// Report is the outcome of an apply or a delete.
type Report struct {
	Results []Result `json:"results"`
	// Backup is the file that holds what was deleted or replaced.
	Backup string `json:"backup,omitempty"`
}
