//go:build unix

package faults

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

// checkEnding wants success or a clear error, and success if every fault was one that passes.
func (r *run) checkEnding(e ending) {
	switch {
	case r.fired[kill] > 0 && e.status == -1:
	case e.status != 0 && e.status != 1 && e.status != 3, strings.Contains(e.stderr, "goroutine "):
		r.t.Errorf("it ended with status %d", e.status)
	case e.status != 0 && !strings.Contains(e.stderr, "error: "):
		r.t.Error("it failed and gave no reason")
	case e.status != 0 && !r.lasting && !r.struck && len(r.deeds) == 0:
		r.t.Error("it failed, although every fault passed within its retries")
	}
}

// checkReport compares what belay said of each object with the ledger and the server.
func (r *run) checkReport(e ending) {
	if e.status == -1 {
		return
	}
	if r.args[0] == "edit" {
		e.Results = []plan.Result{{Object: object.RefOf(r.after[0]), Action: plan.Update, State: e.stateOfEdit()}}
		if _, kept, _ := strings.Cut(e.stderr, "Your text is in "); kept != "" {
			if text, _ := os.ReadFile(strings.TrimSpace(kept)); !strings.Contains(string(text), "rev: new") {
				r.t.Error("the user's text is lost")
			}
		}
	}
	reported := map[string]bool{}
	for _, result := range e.Results {
		at := collection(result.Object.APIVersion, result.Object.Kind, result.Object.Namespace) + "/" + result.Object.Name
		reported[at] = true
		r.states[result.State]++
		if !r.isTrue(result, at, e.Backup) {
			r.t.Errorf("the report says %s of the %s of %s", result.State, result.Action, result.Object)
		}
		if result.Action == plan.Update && r.created[at] {
			r.t.Errorf("an update brought back %s, which someone had deleted", result.Object)
		}
		if e.status == 0 && result.State != plan.Done && result.State != plan.Unchanged {
			r.t.Errorf("it succeeded with %s %s", result.Object, result.State)
		}
	}
	for _, o := range slices.Concat(r.before, r.after) {
		if at := pathOf(o); !reported[at] && (r.written[at] || r.deletedAt[at] != "") {
			r.t.Errorf("%s was written, and is in no report", object.RefOf(o))
		}
	}
}

func (r *run) isTrue(result plan.Result, at, backup string) bool {
	written, deleted := r.written[at], r.deletedAt[at] != ""
	live := r.site.api().get(r.t, at)
	// Whoever is left with neither the old object nor the new is told where the old one is.
	if result.Action == plan.Replace && deleted && !written && (backup == "" || !strings.Contains(result.Message, backup)) {
		return false
	}
	switch result.State {
	case plan.Done:
		if result.Action == plan.Delete {
			return live == nil || r.deleted[object.UID(live)] == 0 && (deleted || r.removed[at])
		}
		return written && (r.removed[at] || slices.Contains([]string{revNew, revTheirs}, object.Annotation(live, rev)))
	case plan.Pending:
		return !written && (deleted || r.removed[at])
	case plan.Unknown:
		return r.doubted[at]
	case plan.Failed:
		return !written && (!deleted || result.Action == plan.Replace) && result.Message != ""
	}
	return !written && !deleted
}

func (e ending) stateOfEdit() plan.State {
	switch {
	case strings.Contains(e.stdout, " saved"):
		return plan.Done
	case strings.Contains(e.stderr, "unknown whether"):
		return plan.Unknown
	case e.status == 0:
		return plan.Unchanged
	}
	return plan.NotStarted
}

// checkFacts wants every fact still to hold, or to have gone with an object that the plan showed and the backup has.
func (r *run) checkFacts(e ending) {
	var saved []any
	files, _ := filepath.Glob(filepath.Join(r.dir, "backups", "*.json"))
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(r.t, err)
		saved = append(saved, object.Get[[]any](decode(string(text)), "items")...)
	}
	for _, f := range r.facts {
		uid, ref := object.UID(f.of), object.RefOf(f.of)
		live := r.site.api().get(r.t, pathOf(f.of))
		// A StatefulSet's dependents are orphaned.
		taken := r.deleted[f.holder] > 0 && f.holder != r.deletedAt[collection("apps/v1", "StatefulSet", r.namespace)+"/db"]
		backedUp := slices.ContainsFunc(saved, func(item any) bool {
			o := object.Get[object.Object](item)
			return object.RefOf(o) == ref && f.holdsIn(o)
		})
		switch {
		case r.removed[uid] || r.removed[f.holder]:
		case r.deleted[uid] == 0 && !taken:
			if object.UID(live) != uid || !f.holdsIn(live) {
				r.t.Errorf("%s is lost", f)
			}
		case r.unforeseeable(f):
			r.deeds["(after the last look)"]++
		case f.key == kinds.ProtectLabel:
			r.t.Errorf("%s was deleted", f)
		case f.holder == "" && !r.dooms(ref):
			r.t.Errorf("%s was deleted, which the command did not ask for", f)
		case !backedUp:
			r.t.Errorf("%s was deleted, and is in no backup", f)
		case e.status != -1 && !e.shows(f):
			r.t.Errorf("%s was deleted, which the plan did not show", f)
		}
	}
}

func (s scenario) dooms(ref plan.Ref) bool {
	is := func(o object.Object) bool { return object.RefOf(o) == ref }
	return slices.Contains(s.replaced, ref.Name) || slices.ContainsFunc(s.before, is) && !slices.ContainsFunc(s.after, is)
}

func (e ending) shows(f fact) bool {
	var among func([]plan.Dependent) bool
	among = func(tree []plan.Dependent) bool {
		return slices.ContainsFunc(tree, func(d plan.Dependent) bool { return d.Ref == object.RefOf(f.of) || among(d.Dependents) })
	}
	return slices.ContainsFunc(e.Objects, func(o plan.Object) bool {
		return (o.Action == plan.Delete || o.Action == plan.Replace) && (o.Ref == object.RefOf(f.of) && f.holdsIn(o.Before) || among(o.Dependents))
	})
}

// checkSet wants the record to cover every member that there is.
func (r *run) checkSet() {
	if !slices.Contains(r.args, "--prune") {
		return
	}
	a := r.site.api()
	record := a.get(r.t, collection("v1", "Secret", r.namespace)+"/shop")
	recorded := strings.Split(object.Annotation(record, "applyset.kubernetes.io/contains-group-kinds"), ",")
	for _, o := range slices.Concat(r.before, r.after) {
		live := a.get(r.t, pathOf(o))
		// The namespace that the record stands in has to come before it.
		if object.Label(live, memberLabel) != "" && (record != nil || o["kind"] != "Namespace") && !slices.Contains(recorded, object.GroupKind(object.RefOf(o)).String()) {
			r.t.Errorf("the set's record, %v, has lost track of %s", recorded, object.RefOf(o))
		}
	}
}

// checkConvergence runs the command again with no faults, as a user would who has settled with the other writer.
func (r *run) checkConvergence() {
	a := r.site.api()
	for _, f := range r.facts {
		if f.key == kinds.ProtectLabel {
			a.call(http.MethodPatch, pathOf(f.of), with(object.Object{}, "labels", object.Object{f.key: nil}))
		}
	}
	args := r.commandLine(r.site.kubeconfig(), "again")
	switch r.args[0] {
	case "apply":
		args = append(args, "--on-conflict", "take")
		// An object that is still terminating blocks a plan, with the advice to wait.
		for _, o := range r.after {
			eventually(r.t, func() bool { return !object.Terminating(a.get(r.t, pathOf(o))) })
		}
	case "delete":
		args = append(args, "--ignore-not-found", "--delete-contents")
	case "edit":
		if a.get(r.t, pathOf(r.after[0])) == nil {
			return
		}
	}
	if e := r.inProcess(args); e.status != 0 {
		r.t.Fatalf("one more run ended with status %d:\n%s", e.status, e.stderr)
	}
	for _, o := range r.after {
		if live := a.get(r.t, pathOf(o)); !contains(live, o) {
			r.t.Errorf("after one more run, %s is %s", object.RefOf(o), object.JSON(live))
		}
	}
	for _, o := range r.before {
		live := a.get(r.t, pathOf(o))
		// The other writer's object of a member's name is no member.
		stranger := r.args[0] == "apply" && object.Label(live, memberLabel) == ""
		if r.dooms(object.RefOf(o)) && !slices.Contains(r.replaced, object.Name(o)) && live != nil && !stranger {
			r.t.Errorf("after one more run, %s is still there", object.RefOf(o))
		}
	}
	r.checkSet()
}
