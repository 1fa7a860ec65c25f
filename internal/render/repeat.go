package render

import (
	"fmt"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

// bulky is the number of rows from which a change is worth a reference in place of a second showing.
const bulky = 5

// extent marks the first row of a bulky change.
type extent struct {
	// key is equal for changes that read the same.
	key   string
	rows  int
	label string
}

// likeness is equal for changes that add or remove the same value, or that alter the same lines in the same way.
func likeness(c plan.Change, rows []row) string {
	if c.Op != plan.OpChange {
		return signature(c)
	}
	var b strings.Builder
	for _, r := range rows {
		fmt.Fprintf(&b, "%q %q %q\n", r.mark, r.text, r.note)
	}
	return b.String()
}

// foldRepeats numbers each bulky change that recurs, and puts a reference to it in place of its repeats.
func foldRepeats(blocks []block) {
	uses := map[string]int{}
	for _, b := range blocks {
		for _, r := range b.rows {
			if r.extent != nil {
				uses[r.extent.key]++
			}
		}
	}
	numbers := map[string]int{}
	for i, b := range blocks {
		var rows []row
		for j := 0; j < len(b.rows); j++ {
			r := b.rows[j]
			switch {
			case r.extent == nil || uses[r.extent.key] < 2:
			case numbers[r.extent.key] == 0:
				numbers[r.extent.key] = len(numbers) + 1
				r.note = fmt.Sprintf("[%d] %s", len(numbers), r.note)
			case b.topic == aboutUpdates: // errors and deletes must make sense in a comment that has room for nothing else
				r.text = fmt.Sprintf("%s: … same as [%d] above", r.extent.label, numbers[r.extent.key])
				j += r.extent.rows - 1
			}
			rows = append(rows, r)
		}
		blocks[i].rows = rows
	}
}
