package render

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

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

// hunks shows the lines in which two texts differ, with a little context.
func (l *layout) hunks(before, after string, depth int) []row {
	context := 1
	if l.Full {
		context = 3
	}
	if strings.HasSuffix(before, "\n") && strings.HasSuffix(after, "\n") {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	a, b := strings.Split(before, "\n"), strings.Split(after, "\n")
	var rows []row
	same := func(lines []string) {
		for _, line := range lines {
			rows = append(rows, row{depth: depth, mark: " ", text: clip(line, l.room(depth)), tone: faint})
		}
	}
	diffs := differences(a, b)
	shown := 0 // lines of a
	for i, d := range diffs {
		if from := d.Start - context; from > shown+1 {
			rows = append(rows, row{depth: depth, text: fmt.Sprintf("@@ line %d", d.ReplStart-context+1), tone: cyan})
			shown = from
		}
		same(a[shown:d.Start])
		rows = append(rows, l.replaced(a[d.Start:d.End], b[d.ReplStart:d.ReplEnd], depth)...)
		shown = min(d.End+context, len(a))
		if i+1 < len(diffs) {
			shown = min(shown, diffs[i+1].Start)
		}
		same(a[d.End:shown])
	}
	return rows
}

// replaced shows lines that give way to others. Of a pair of long lines it shows the parts that differ.
func (l *layout) replaced(old, next []string, depth int) []row {
	var removed, added []row
	for i := range max(len(old), len(next)) {
		if len(old) == len(next) && !l.Full && min(cells(old[i]), cells(next[i])) > l.room(depth) {
			old[i], next[i] = narrow(old[i], next[i])
		}
		if i < len(old) {
			removed = append(removed, row{depth: depth, mark: "-", text: visible(old[i]), tone: red})
		}
		if i < len(next) {
			added = append(added, row{depth: depth, mark: "+", text: visible(next[i]), tone: green})
		}
	}
	return append(removed, added...)
}

// visible quotes a line whose change could not be seen otherwise.
func visible(line string) string {
	if strings.HasSuffix(line, " ") || strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && !strconv.IsPrint(r) }) {
		return strconv.Quote(line)
	}
	return line
}

var tokens = regexp.MustCompile(`(?s)[\pL\pN]{1,40}|.`)

// narrow puts an ellipsis in place of each long stretch that two lines have in common.
func narrow(before, after string) (string, string) {
	a, b := tokens.FindAllString(before, -1), tokens.FindAllString(after, -1)
	var old, next strings.Builder
	common := func(from, to int) {
		text := abridge(a[from:to], from > 0, to < len(a))
		old.WriteString(text)
		next.WriteString(text)
	}
	done := 0
	for _, d := range differences(a, b) {
		common(done, d.Start)
		old.WriteString(strings.Join(a[d.Start:d.End], ""))
		next.WriteString(strings.Join(b[d.ReplStart:d.ReplEnd], ""))
		done = d.End
	}
	common(done, len(a))
	return old.String(), next.String()
}

// abridge keeps a few words at the head and the tail of a stretch, as asked.
func abridge(words []string, head, tail bool) string {
	const reach = 24
	from, to := 0, len(words)
	for n := 0; head && from < to && n < reach; from++ {
		n += len(words[from])
	}
	for n := 0; tail && from < to && n < reach; to-- {
		n += len(words[to-1])
	}
	if len(strings.Join(words[from:to], "")) < reach/2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:from], "") + "…" + strings.Join(words[to:], "")
}
