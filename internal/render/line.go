package render

import (
	"regexp"
	"strconv"
	"strings"
)

// replaced shows lines that give way to others. Of a pair of long lines it shows the parts that differ.
func (l *layout) replaced(old, next []string, depth int) []row {
	var removed, added []row
	for i := range max(len(old), len(next)) {
		if len(old) == len(next) && !l.Full && min(cells(old[i]), cells(next[i])) > l.room(depth) {
			old[i], next[i] = narrow(old[i], next[i])
			old[i], next[i] = foldBase64(old[i]), foldBase64(next[i])
		}
		if i < len(old) {
			removed = append(removed, row{depth: depth, mark: "-", text: visible(old[i]), tone: red})
		}
		if i < len(next) {
			added = append(added, row{depth: depth, mark: "+", text: visible(next[i]), tone: green})
		}
	}
	if len(removed) == len(added) {
		for i := range removed {
			highlight(&removed[i], &added[i])
		}
	}
	return append(removed, added...)
}

// highlight marks the words in which two rows differ, if they are mostly alike.
func highlight(old, next *row) {
	a, b := tokens.FindAllString(old.text, -1), tokens.FindAllString(next.text, -1)
	head, tail := 0, 0
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		head, a, b = head+len(a[0]), a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		tail, a, b = tail+len(a[len(a)-1]), a[:len(a)-1], b[:len(b)-1]
	}
	if 2*(head+tail) >= max(len(old.text), len(next.text)) {
		old.from, old.to = head, len(old.text)-tail
		next.from, next.to = head, len(next.text)-tail
	}
}

// visible quotes a line whose change could not be seen otherwise.
func visible(line string) string {
	if strings.HasSuffix(line, " ") || strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && invisible(r) }) {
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
		text := abridge(a[from:to], to < len(a))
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

var base64Text = regexp.MustCompile(`^[A-Za-z0-9+/=…]+$`)

// foldBase64 cuts a narrowed line that nobody can read, such as a new certificate. Its first difference lies in what is left.
func foldBase64(line string) string {
	const kept = 200
	text := []rune(line)
	if len(text) < 2*kept || !base64Text.MatchString(line) {
		return line
	}
	return string(text[:kept]) + "… more base64" + unfold
}

// abridge keeps a few words at the start of a stretch and, if a difference follows, at its end.
func abridge(words []string, tail bool) string {
	const reach = 24
	from, to := 0, len(words)
	for n := 0; from < to && n < reach; from++ {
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
