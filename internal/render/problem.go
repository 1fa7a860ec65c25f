package render

import (
	"strconv"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

func isWarning(p plan.Problem) bool { return p.Severity != plan.Error }

// looseProblems lays out the problems that belong to no object, the errors last, where a terminal leaves them in sight.
func looseProblems(problems []plan.Problem) []block {
	var warnings, errs []block
	for _, p := range problems {
		b := block{rows: problemRows([]plan.Problem{p}, 0)}
		b.tight = len(b.rows) == 1
		if isWarning(p) {
			b.topic = aboutWarnings
			warnings = append(warnings, b)
		} else {
			b.topic = aboutErrors
			errs = append(errs, b)
		}
	}
	return append(warnings, errs...)
}

// problemRows writes problems as a compiler does, the errors first.
func problemRows(problems []plan.Problem, depth int) []row {
	var errs, warnings []row
	for _, p := range problems {
		if isWarning(p) {
			warnings = append(warnings, diagnostic(p, depth, yellow)...)
		} else {
			errs = append(errs, diagnostic(p, depth, red)...)
		}
	}
	return append(errs, warnings...)
}

func diagnostic(p plan.Problem, depth int, t tone) []row {
	text := string(p.Severity) + ": " + p.Message
	if p.Source != nil && p.Source.File != "" {
		text = oneLine(p.Source.String()) + ": " + text
	}
	rows := paragraph(text, depth, t)
	if p.Source != nil {
		rows = append(rows, excerpt(*p.Source, depth+1, t)...)
	}
	if p.Hint != "" {
		rows = append(rows, paragraph("hint: "+p.Hint, depth+1, plain)...)
	}
	return rows
}

// excerpt shows the source line with a caret under the column. Of a long line it shows the part around the column.
func excerpt(s plan.Source, depth int, t tone) []row {
	const reach = 60
	var rows []row
	if text := []rune(strings.TrimRight(s.Text, "\r\n")); len(text) > 0 {
		at := min(max(s.Column-1, 0), len(text))
		before, after := text[:at], clip(oneLine(string(text[at:])), 2*reach)
		if at > reach {
			before = append([]rune("…"), text[at-reach:at]...)
		}
		lead, number := oneLine(string(before)), ""
		if s.Line > 0 {
			number = strconv.Itoa(s.Line)
		}
		rows = append(rows, row{depth: depth, text: number + " | " + lead + after})
		if s.Column > 0 {
			caret := strings.Repeat(" ", len(number)) + " | " + strings.Repeat(" ", cells(lead)) + "^"
			rows = append(rows, row{depth: depth, text: caret, tone: t})
		}
	}
	if s.Template != "" {
		rows = append(rows, row{depth: depth, text: "from the Helm template " + s.Template, tone: faint})
	}
	return rows
}
