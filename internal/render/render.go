// Package render draws a plan or a report for people and for other programs.
//
// The text and Markdown views share one layout: a plan becomes blocks of rows,
// and each view writes those rows in its own way. Text from a manifest or a
// cluster is made harmless where a row is written, so layout code need not care.
package render

import (
	"io"

	"github.com/belay-k8s/belay/plan"
)

// Options say how much to show, and on what.
type Options struct {
	// Color adds terminal colours. Full unfolds everything. HideServer leaves out the changes that the server causes.
	Color, Full, HideServer bool
	// Width is the terminal's width in columns, or 0 if the output is not a terminal.
	Width int
}

// columns returns the width that values are laid out for. Lines may be longer: nothing is cut to fit.
func (o Options) columns() int {
	if o.Width <= 0 {
		return 120
	}
	return min(max(o.Width, 60), 160)
}

// Text writes the plan for a terminal or a log, with all its problems and a summary line.
func Text(w io.Writer, p *plan.Plan, o Options) error {
	d := lay(p, o)
	var closing []row
	for _, remark := range d.remarks {
		closing = append(closing, row{text: remark, tone: faint})
	}
	closing = append(closing, row{text: d.summary, tone: strong})
	return writeBlocks(w, append(d.blocks, block{rows: closing}), o)
}

// Problems writes the plan's errors and warnings alone, and nothing if there are none.
func Problems(w io.Writer, p *plan.Plan, o Options) error {
	objects, warnings := shareWarnings(p.Objects, o)
	var blocks []block
	for _, object := range objects {
		if len(object.Problems) > 0 {
			blocks = append(blocks, block{rows: append([]row{heading(object)}, problemRows(object.Problems, 2)...)})
		}
	}
	blocks = append(blocks, warnings...)
	return writeBlocks(w, append(blocks, looseProblems(p.Problems)...), o)
}
