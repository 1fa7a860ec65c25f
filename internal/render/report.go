package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

// Report writes the outcome of an apply or a delete: a line if all went well, else the fate of every write.
func Report(w io.Writer, r *plan.Report, o Options) error {
	in := func(state plan.State) []plan.Result {
		return slices.DeleteFunc(slices.Clone(r.Results), func(x plan.Result) bool { return x.State != state })
	}
	finished := len(in(plan.Done))+len(in(plan.Unchanged)) == len(r.Results)

	var blocks []block
	if !finished {
		for _, action := range groupBy(in(plan.Done), func(x plan.Result) string { return string(x.Action) }) {
			title := past(action[0].Action)
			blocks = append(blocks, roll(strings.ToUpper(title[:1])+title[1:], action, o)...)
		}
		blocks = append(blocks, roll("Not started", in(plan.NotStarted), o)...)
	}
	blocks = append(blocks, writeWarnings(r.Results, o)...)
	for _, x := range slices.Concat(in(plan.Pending), in(plan.Unknown), in(plan.Failed)) {
		blocks = append(blocks, trouble(x, o))
	}

	var closing []row
	if r.Backup != "" {
		closing = append(closing, row{text: "Backup: " + r.Backup})
	}
	closing = append(closing, row{text: tally(r.Results, finished), tone: strong})
	return writeBlocks(w, append(blocks, block{rows: closing}), o)
}

// past returns "created" for Create, and so on.
func past(action plan.Action) string {
	if action == plan.None || action == "" {
		return "unchanged"
	}
	return string(action) + "d"
}

// roll names every one of the objects: after a failure, the reader must be able to tell which were written.
func roll(title string, results []plan.Result, o Options) []block {
	if len(results) == 0 {
		return nil
	}
	var refs []plan.Ref
	for _, x := range results {
		refs = append(refs, x.Object)
	}
	return []block{{rows: append([]row{{text: title + ":", tone: strong}}, names(refs, 2, o)...), tight: true}}
}

func writeWarnings(results []plan.Result, o Options) []block {
	objects := make([]plan.Object, len(results))
	for i, x := range results {
		objects[i] = plan.Object{Ref: x.Object, Problems: x.Warnings}
	}
	objects, shared := shareWarnings(objects, o)
	var blocks []block
	for _, object := range objects {
		if len(object.Problems) > 0 {
			head := row{text: object.String(), tone: strong}
			blocks = append(blocks, block{rows: append([]row{head}, problemRows(object.Problems, 2)...)})
		}
	}
	return append(blocks, shared...)
}

func trouble(x plan.Result, o Options) block {
	head := row{mark: "!", text: x.Object.String() + " failed", tone: red.bold()}
	switch {
	case x.State == plan.Unknown:
		head = row{mark: "?", text: x.Object.String() + " may or may not have been " + past(x.Action), tone: red.bold()}
	case x.State == plan.Pending && x.Action == plan.Delete:
		head = row{mark: "…", text: x.Object.String() + " is not gone yet", tone: yellow.bold()}
	case x.State == plan.Pending:
		head = row{mark: "…", text: x.Object.String() + " is not ready yet", tone: yellow.bold()}
	}
	rows := []row{head}
	if x.Message != "" {
		rows = append(rows, paragraph(x.Message, 2, plain)...)
	}
	if len(x.Drift) > 0 {
		// A cause and an owner say why a plan makes a change. These changes are someone else's.
		drift := slices.Clone(x.Drift)
		for i := range drift {
			drift[i].Cause, drift[i].Owner = "", ""
		}
		rows = append(rows, row{depth: 2, text: "Changed in the cluster since the plan:"})
		rows = append(rows, (&layout{Options: o}).changes(drift, 3)...)
	}
	return block{rows: rows}
}

func tally(results []plan.Result, finished bool) string {
	counts := map[string]int{}
	for _, x := range results {
		if x.State == plan.Done {
			counts[past(x.Action)]++
		} else {
			counts[string(x.State)]++
		}
	}
	var parts []string
	for _, fate := range []string{"created", "updated", "replaced", "deleted", "pending", "failed", "unknown", "not-started", "unchanged"} {
		if n := counts[fate]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(fate, "-", " ")))
		}
	}
	switch {
	case len(parts) == 0:
		return "Nothing to do."
	case finished:
		return "Done: " + strings.Join(parts, ", ") + "."
	}
	return "Not finished: " + strings.Join(parts, ", ") + "."
}
