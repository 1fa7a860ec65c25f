package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

// document is a plan laid out for reading.
type document struct {
	blocks []block
	// remarks and summary hold no text of the user's.
	remarks []string
	summary string
}

func lay(p *plan.Plan, o Options) document {
	d := document{summary: summary(p)}
	objects, warnings := shareWarnings(p.Objects, o)
	hidden := 0
	if o.HideServer {
		objects, hidden = hideServer(objects)
	}
	objects, shared, sharing := shareChanges(objects, o)
	d.blocks = shared

	l := &layout{Options: o}
	var blocked []block // go last, where a terminal leaves them in sight
	for i, object := range objects {
		switch b, shown := l.object(object, sharing[i]); {
		case object.Blocked():
			blocked = append(blocked, b)
		case shown:
			d.blocks = append(d.blocks, b)
		}
	}
	d.blocks = append(d.blocks, warnings...)
	if whollySandboxed(p.Objects) {
		d.remarks = append(d.remarks, "Checked in the sandbox, not in a cluster.")
	} else {
		d.blocks = append(d.blocks, checks(p.Objects, o)...)
	}
	d.blocks = slices.Concat(d.blocks, blocked, looseProblems(p.Problems))
	if !o.Full {
		foldRepeats(d.blocks)
	}

	if !o.Full && slices.ContainsFunc(d.blocks, func(b block) bool { return b.topic == aboutCreates }) {
		d.remarks = append(d.remarks, "New objects are folded"+unfold+".")
	}
	if hidden > 0 {
		d.remarks = append(d.remarks, count(hidden, "change")+" by the server hidden.")
	}
	if n := countObjects(p.Objects, func(o plan.Object) bool { return o.OwnershipOnly }); n > 0 {
		d.remarks = append(d.remarks, count(n, "unchanged object")+" will be written, only to record who owns which field.")
	}
	if n := countObjects(p.Objects, func(o plan.Object) bool { return o.RestartsPods }); n > 1 {
		d.remarks = append(d.remarks, fmt.Sprintf("The pods of %d workloads will restart.", n))
	}
	return d
}

// hideServer returns the objects without the server's changes, and the number of those.
func hideServer(objects []plan.Object) ([]plan.Object, int) {
	objects = slices.Clone(objects)
	hidden := 0
	for i, object := range objects {
		objects[i].Changes = slices.DeleteFunc(slices.Clone(object.Changes), byServer)
		hidden += len(object.Changes) - len(objects[i].Changes)
	}
	return objects, hidden
}

func byServer(c plan.Change) bool { return c.Cause == plan.CauseServer }

func whollySandboxed(objects []plan.Object) bool {
	return slices.ContainsFunc(objects, func(o plan.Object) bool { return o.CheckedBy == plan.BySandbox }) &&
		!slices.ContainsFunc(objects, func(o plan.Object) bool {
			return o.CheckedBy == plan.ByCluster || o.CheckedBy == plan.BySchema && !o.Blocked()
		})
}

// checks names the objects that the cluster does not vouch for. A blocked object has its errors to show instead.
func checks(objects []plan.Object, o Options) []block {
	var blocks []block
	for _, check := range []struct {
		by   plan.CheckedBy
		text string
	}{
		{plan.BySandbox, "checked in the sandbox, not in the cluster"},
		{plan.BySchema, "checked by schema alone, with no dry run"},
	} {
		var refs []plan.Ref
		for _, object := range objects {
			if object.CheckedBy == check.by && !object.Blocked() && !slices.ContainsFunc(object.Problems, saysSchemaAlone) {
				refs = append(refs, object.Ref)
			}
		}
		if len(refs) > 0 {
			head := row{text: count(len(refs), "object") + " " + check.text + ":", tone: cyan}
			blocks = append(blocks, block{topic: aboutWarnings, rows: append([]row{head}, someNames(refs, 2, o)...)})
		}
	}
	return blocks
}

// saysSchemaAlone reports whether a warning already tells the reader that an object had no dry run.
func saysSchemaAlone(p plan.Problem) bool {
	return p.Code == plan.CodeUnchecked && strings.Contains(p.Message, "by schema alone")
}

func summary(p *plan.Plan) string {
	var parts []string
	add := func(n int, what string) {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, what))
		}
	}
	free := func(action plan.Action) int {
		return countObjects(p.Objects, func(o plan.Object) bool { return o.Action == action && !o.Blocked() })
	}
	for _, action := range []plan.Action{plan.Create, plan.Update, plan.Replace, plan.Delete} {
		add(free(action), "to "+string(action))
	}
	add(countObjects(p.Objects, plan.Object.Blocked), "blocked")
	add(free(plan.None), "unchanged")
	if errs := len(slices.DeleteFunc(slices.Clone(p.Problems), isWarning)); errs > 0 {
		parts = append(parts, count(errs, "error"))
	}

	switch {
	case len(parts) == 0:
		return "No changes."
	case !p.HasChanges() && !p.Blocked():
		return "No changes: " + parts[0] + "."
	}
	return strings.Join(parts, ", ") + "."
}

func countObjects(objects []plan.Object, match func(plan.Object) bool) int {
	n := 0
	for _, object := range objects {
		if match(object) {
			n++
		}
	}
	return n
}
