package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/internal/decode"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

// reading is a text of the edited object, read by the rules for manifests.
type reading struct {
	doc      *source.Doc // nil for a text with no object, or one that cannot be parsed
	content  object.Object
	problems []plan.Problem
}

func read(k Kind, ref plan.Ref, text string) reading {
	// An editor that drops the last line break must not shorten a block scalar.
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	docs, problems := source.Parse(ref.Name+".yaml", []byte(text))
	r := reading{problems: problems}
	if len(docs) == 0 {
		return r
	}
	r.doc = docs[0]
	if len(docs) > 1 {
		at := docs[1].Source()
		r.problems = append(r.problems, plan.Problem{
			Severity: plan.Error, Code: plan.CodeInvalid, Source: &at,
			Message: "An edit holds one object, and this is a second.", Hint: "Remove it, and create it with belay apply.",
		})
	}
	if !r.isOf(ref) {
		return r
	}
	result := decode.Object(r.doc, k.root(), decode.Options{Namespace: ref.Namespace, Namespaced: k.Namespaced, StatusSubresource: k.HasStatus})
	r.content, r.problems = result.Object, append(r.problems, result.Problems...)
	r.warnOfIgnored(k)
	return r
}

// isOf refuses a text that names another object.
func (r *reading) isOf(want plan.Ref) bool {
	got, before := r.doc.Ref(), len(r.problems)
	if got.Namespace == "" || want.Namespace == "" {
		got.Namespace = want.Namespace
	}
	for i, pair := range [][2]string{{got.APIVersion, want.APIVersion}, {got.Kind, want.Kind}, {got.Name, want.Name}, {got.Namespace, want.Namespace}} {
		if pair[0] != pair[1] {
			r.report(plan.Error, plan.CodeImmutable, identity[i], "cannot be changed by an edit.",
				fmt.Sprintf("Put back %q. To make another object, use belay apply.", pair[1]))
		}
	}
	return len(r.problems) == before
}

// warnOfIgnored names what the opened text did not have and a manifest cannot set.
func (r *reading) warnOfIgnored(k Kind) {
	if k.HasStatus && r.doc.Root().Get("status") != nil {
		r.report(plan.Warning, plan.CodeDropped, fieldpath.Of("status"), "is written by controllers, and an edit leaves it as it is.", "")
	}
	if r.doc.Root().Get("metadata").Get("annotations").Get(object.LastApplied) != nil {
		r.report(plan.Warning, plan.CodeDropped, lastApplied, "is kubectl's record, and an edit leaves it as it is.", "")
	}
}

// refusePlaceholders keeps a hidden value's placeholder from being stored under a new key.
func (r *reading) refusePlaceholders(b Base) {
	for _, path := range secretPaths(r.content) {
		if v, _ := path.Get(r.content); len(b.Seals) > 0 && v == placeholder(path) && b.Seals[path.String()] == "" {
			r.report(plan.Error, plan.CodeInvalid, path, "has the placeholder of a hidden value.", "Type the value, or show the values before you rename a key.")
		}
	}
}

// excuse drops the problems that the opened text had too, with values that the user left alone.
func (r *reading) excuse(opened reading) {
	r.problems = slices.DeleteFunc(r.problems, func(p plan.Problem) bool {
		return p.Severity == plan.Warning && slices.ContainsFunc(opened.problems, func(old plan.Problem) bool {
			return old.Path == p.Path && old.Code == p.Code
		})
	})
}

func (r *reading) report(severity plan.Severity, code plan.Code, path fieldpath.Path, fault, hint string) {
	r.problems = append(r.problems, r.problem(severity, code, path, fault, hint))
}

func (r *reading) problem(severity plan.Severity, code plan.Code, path fieldpath.Path, fault, hint string) plan.Problem {
	at := r.doc.Locate(path)
	return plan.Problem{Severity: severity, Code: code, Message: path.String() + " " + fault, Hint: hint, Path: path.String(), Source: &at}
}
