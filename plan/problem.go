package plan

import (
	"fmt"
	"slices"
)

// Problem is a reason why a plan cannot be applied, or something its reader should know.
type Problem struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	// Message says what is wrong, in whole sentences. It names the field where there is one.
	Message string `json:"message"`
	// Hint is the way out.
	Hint   string  `json:"hint,omitempty"`
	Path   string  `json:"path,omitempty"`
	Owner  string  `json:"owner,omitempty"`
	Source *Source `json:"source,omitempty"`
}

// Severity says whether a problem blocks the plan.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Code is the kind of a problem.
type Code string

// Codes of errors.
const (
	CodeInvalid     Code = "invalid"     // the input or the server's validation rules it out
	CodeConflict    Code = "conflict"    // another writer holds a different value
	CodeImmutable   Code = "immutable"   // the field cannot change in place
	CodeDenied      Code = "denied"      // authorization or admission refuses
	CodeTerminating Code = "terminating" // the object or its namespace is being deleted
	CodeProtected   Code = "protected"   // it would delete an object labelled belay.dev/protect=true
	CodeNotEmpty    Code = "not-empty"   // a Namespace or CRD still holds objects
	CodeNotFound    Code = "not-found"   // the object, or its namespace, does not exist
	CodeOutdated    Code = "outdated"    // the file is an older copy of the live object
	CodeUnavailable Code = "unavailable" // the server or an API group did not answer
)

// Codes of warnings.
const (
	CodeDropped   Code = "dropped"   // the file sets it, the server will not store it
	CodeRewritten Code = "rewritten" // the server will store another value than the file's
	CodeRetained  Code = "retained"  // the file dropped it, it stays
	CodeKept      Code = "kept"      // the live value or object stays, as asked
	CodeDisplaced Code = "displaced" // another writer's field goes with what the file removes
	CodeUnchecked Code = "unchecked" // something could not be checked
	CodeAmbiguous Code = "ambiguous" // the input can be read in more than one way
	CodeRepeated  Code = "repeated"  // an object or a list key stands twice
	CodeSkipped   Code = "skipped"   // a file was not read
	CodeServer    Code = "server"    // the server sent a warning
)

// Source is a place in the input. Lines and columns count from 1; 0 is unknown.
type Source struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
	// Template is the Helm template that the document came from.
	Template string `json:"template,omitempty"`
	// Text is the source line. It is left out where it could hold a Secret's value.
	Text string `json:"text,omitempty"`
}

// String returns "file:line:column", as far as those are known.
func (s Source) String() string {
	switch {
	case s.Line == 0:
		return s.File
	case s.Column == 0:
		return fmt.Sprintf("%s:%d", s.File, s.Line)
	}
	return fmt.Sprintf("%s:%d:%d", s.File, s.Line, s.Column)
}

func hasError(problems []Problem) bool {
	return slices.ContainsFunc(problems, func(p Problem) bool { return p.Severity == Error })
}
