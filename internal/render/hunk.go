package render

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// differences compares two sequences. The library gives up on the middle of
// sequences that differ in many places, so that part is compared again.
func differences(a, b []string) []lcs.Diff {
	var all []lcs.Diff
	for _, d := range lcs.DiffLines(a, b) {
		size := d.End - d.Start + d.ReplEnd - d.ReplStart
		if d.Start == d.End || d.ReplStart == d.ReplEnd || size < 20 || size == len(a)+len(b) {
			all = append(all, d)
			continue
		}
		for _, inner := range differences(a[d.Start:d.End], b[d.ReplStart:d.ReplEnd]) {
			all = append(all, lcs.Diff{
				Start: d.Start + inner.Start, End: d.Start + inner.End,
				ReplStart: d.ReplStart + inner.ReplStart, ReplEnd: d.ReplStart + inner.ReplEnd,
			})
		}
	}
	return all
}

// hunk is a run of differing lines with the lines around them.
type hunk struct {
	// line is where it starts in the new text, counting from 1.
	line int
	rows []row
}

// hunks shows the lines in which two texts differ. A hunk that recurs shows once, with all its line numbers.
func (l *layout) hunks(before, after string, depth int) []row {
	if strings.HasSuffix(before, "\n") && strings.HasSuffix(after, "\n") {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	a, b := strings.Split(before, "\n"), strings.Split(after, "\n")
	context := 1
	if l.Full {
		context = 3
	}
	var all []hunk
	for diffs := differences(a, b); len(diffs) > 0; {
		n := 1
		for n < len(diffs) && diffs[n].Start-diffs[n-1].End <= 2*context+1 {
			n++
		}
		all = append(all, l.hunk(a, b, diffs[:n], context, depth))
		diffs = diffs[n:]
	}

	var rows []row
	for _, alike := range groupBy(all, l.hunkKey) {
		words := []string{"@@ line"}
		if len(alike) > 1 {
			words[0] = "@@ lines"
		}
		for _, h := range alike {
			words = append(words, strconv.Itoa(h.line)+",")
		}
		words[len(words)-1] = strings.TrimSuffix(words[len(words)-1], ",")
		if len(all) > 1 || len(b) > shortText {
			rows = append(rows, hanging(words, depth, l.room(depth), cyan)...)
		}
		rows = append(rows, alike[0].rows...)
	}
	return rows
}

// shortText is the number of lines up to which a single hunk is found without a line number.
const shortText = 15

func (l *layout) hunkKey(h hunk) string {
	if l.Full {
		return strconv.Itoa(h.line)
	}
	var key strings.Builder
	for _, r := range h.rows {
		key.WriteString(r.mark + r.text + "\n")
	}
	return key.String()
}

// hunk lays out differences that lie close together.
func (l *layout) hunk(a, b []string, diffs []lcs.Diff, context, depth int) hunk {
	first, last := diffs[0], diffs[len(diffs)-1]
	from, to := max(first.Start-context, 0), min(last.End+context, len(a))
	margin := 0
	if !l.Full {
		// A bracket or a blank line beside a changed line does not help to find it.
		if from < first.Start && first.Start < first.End && !hasWord(a[from]) {
			from++
		}
		if to > last.End && last.Start < last.End && !hasWord(a[to-1]) {
			to--
		}
		margin = wideMargin(slices.Concat(a[from:to], b[first.ReplStart:last.ReplEnd]))
	}
	shift := func(lines []string) []string {
		lines = slices.Clone(lines)
		for i, line := range lines {
			lines[i] = line[min(margin, len(line)):]
		}
		return lines
	}

	h := hunk{line: first.ReplStart - (first.Start - from) + 1}
	same := func(lines []string) {
		for _, line := range shift(lines) {
			if !l.Full {
				line = clip(line, l.room(depth))
			}
			h.rows = append(h.rows, row{depth: depth, mark: " ", text: line, tone: faint})
		}
	}
	for _, d := range diffs {
		same(a[from:d.Start])
		h.rows = append(h.rows, l.replaced(shift(a[d.Start:d.End]), shift(b[d.ReplStart:d.ReplEnd]), depth)...)
		from = d.End
	}
	same(a[from:to])
	return h
}

func hasWord(line string) bool {
	return strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// wideMargin returns the number of spaces that start all lines, if there are so many that they only waste room.
func wideMargin(lines []string) int {
	margin := -1
	for _, line := range lines {
		text := strings.TrimLeft(line, " ")
		if line == "" {
			continue
		}
		if spaces := len(line) - len(text); text == "" || spaces < 8 {
			return 0
		} else if margin < 0 || spaces < margin {
			margin = spaces
		}
	}
	return max(margin, 0)
}
