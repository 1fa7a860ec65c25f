// Package manifest reads Kubernetes objects from YAML and JSON, keeping the place of every value.
//
// Reading needs no cluster. Values get their types later, from the schema of the cluster that they are planned against.
package manifest

import (
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

// Document is one object as it was written.
type Document source.Doc

// Ref names the object. Its namespace is empty if the document gives none.
func (d *Document) Ref() plan.Ref { return (*source.Doc)(d).Ref() }

// Source returns the file and line where the object starts.
func (d *Document) Source() plan.Source { return (*source.Doc)(d).Source() }

// Set is all that an input holds, in the input's order.
type Set struct {
	Documents []*Document
	// Problems are syntax errors, and warnings of files that were not read.
	// A plan of the set takes them over, so an error here blocks it.
	Problems []plan.Problem
}

// Parse reads YAML or JSON from memory. The name stands for the file in problems.
func Parse(name string, data []byte) *Set { return newSet(source.Parse(name, data)) }

func newSet(docs []*source.Doc, problems []plan.Problem) *Set {
	set := &Set{Documents: make([]*Document, len(docs)), Problems: problems}
	for i, d := range docs {
		set.Documents[i] = (*Document)(d)
	}
	return set
}
