package render

import (
	"fmt"
	"html"
	"io"
	"slices"
	"sort"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

const (
	// markdownLimit leaves room under the 65,536 characters of a GitHub comment.
	markdownLimit = 60_000
	// markdownFrame is kept back for the title, the sections' headings and fences, and the closing remarks.
	markdownFrame = 2_000
)

// Markdown writes the plan as a pull request comment of less than 60,000 bytes, and says what it left out for that.
//
// Text of the user's stands only in code blocks and code elements, where neither markup nor a mention takes effect.
func Markdown(w io.Writer, p *plan.Plan, o Options) error {
	o.Width = 0
	d := lay(p, o)
	var urgent, other []passage
	for _, b := range d.blocks {
		if b.topic == aboutErrors || b.topic == aboutDeletes {
			urgent = append(urgent, newPassage(b))
		} else {
			other = append(other, newPassage(b))
		}
	}
	f := fitter{room: markdownLimit - markdownFrame}
	kept := f.fit(urgent)
	kept = append(kept, f.fit(other)...)

	var b strings.Builder
	fmt.Fprintf(&b, "### belay plan\n\n**%s**\n", d.summary)
	if p.Blocked() {
		b.WriteString("\nThis plan cannot be applied until its errors are fixed.\n")
	}
	if f.dropped+f.cut > 0 {
		fmt.Fprintf(&b, "\n> **Shortened to fit a comment.** Left out: %s. Run `belay plan` to see everything.\n", f.losses())
	}
	for t, title := range []string{"Errors", "Deleted or replaced", "Warnings", "Changed", "New"} {
		section(&b, title, slices.DeleteFunc(slices.Clone(kept), func(p passage) bool { return p.topic != topic(t) }))
	}
	for _, remark := range d.remarks {
		b.WriteString("\n" + remark + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func section(b *strings.Builder, title string, passages []passage) {
	if len(passages) == 0 {
		return
	}
	b.WriteString("\n#### " + title + "\n\n")
	var lines []string
	for i, p := range passages {
		if p.title != "" {
			b.WriteString(details(p.title, p.lines))
			continue
		}
		if i > 0 && (!p.tight || !passages[i-1].tight) {
			lines = append(lines, "")
		}
		lines = append(lines, p.lines...)
	}
	switch {
	case passages[0].topic == aboutCreates:
		b.WriteString(details(count(len(passages), "object"), lines))
	case len(lines) > 0:
		b.WriteString(fenced(lines))
	}
}

func details(title string, lines []string) string {
	return "<details><summary>" + title + "</summary>\n\n" + fenced(lines) + "\n</details>\n"
}

// fenced makes a code block. No line can end it, for diffLine starts none with a backtick in its first four columns.
func fenced(lines []string) string { return "```diff\n" + strings.Join(lines, "\n") + "\n```\n" }

// diffLine moves a row's mark to the first column, where a diff is coloured by it.
func diffLine(r row) string {
	mark := " "
	switch r.mark {
	case "+", "-", "!", "~", "±", "=":
		mark, r.mark = r.mark, ""
	}
	line := mark + " " + r.format(false)
	if text := strings.TrimLeft(line, " "); strings.HasPrefix(text, "`") && len(line)-len(text) < 4 {
		return "    " + text
	}
	return line
}

// passage is a block as the lines of a code block.
type passage struct {
	topic topic
	tight bool
	// title is HTML. A passage that has one is folded under it.
	title string
	lines []string
}

func newPassage(b block) passage {
	p := passage{topic: b.topic, tight: b.tight}
	for _, r := range b.rows {
		p.lines = append(p.lines, diffLine(r))
	}
	if b.topic == aboutUpdates {
		p.title = "<code>" + html.EscapeString(clip(oneLine(b.rows[0].text), 200)) + "</code>"
	}
	return p
}

// size is an upper bound of the bytes that the passage takes.
func (p passage) size() int {
	n := 1
	if p.title != "" {
		n = len(details(p.title, nil))
	}
	for _, line := range p.lines {
		n += len(line) + 1
	}
	return n
}

// within returns the passage cut to about limit bytes, and how many of its lines are missing or incomplete.
// The heading always stays.
func (p passage) within(limit int) (passage, int) {
	if p.size() <= limit {
		return p, 0
	}
	const longest = 500
	short, lost := p, 0
	short.lines = nil
	used := short.size()
	for i, line := range p.lines {
		clipped := line
		if len(line) > longest {
			clipped = strings.ToValidUTF8(line[:longest], "") + "…"
		}
		if used += len(clipped) + 1; i > 0 && used > limit {
			short.lines = append(short.lines, "      … "+count(len(p.lines)-i, "line")+" left out")
			lost += len(p.lines) - i
			break
		}
		if clipped != line {
			lost++
		}
		short.lines = append(short.lines, clipped)
	}
	if short.size() >= p.size() {
		return p, 0
	}
	return short, lost
}

// fitter shares out the bytes of a comment.
type fitter struct {
	room int
	// dropped counts the passages left out, and cut the lines missing from those that are kept.
	dropped, cut int
}

// fit shortens the longest passages until all fit. If their headings alone do not, it drops the last ones.
func (f *fitter) fit(passages []passage) []passage {
	limit := sort.Search(f.room, func(limit int) bool {
		total := 0
		for _, p := range passages {
			short, _ := p.within(limit + 1)
			total += short.size()
		}
		return total > f.room
	})
	var kept []passage
	for i, p := range passages {
		floor := 0
		if p.topic == aboutErrors {
			floor = 1000 // a heading without its error is of no use
		}
		short, lost := p.within(max(limit, floor))
		if short.size() > f.room {
			f.dropped += len(passages) - i
			f.room = 0
			break
		}
		f.room -= short.size()
		f.cut += lost
		kept = append(kept, short)
	}
	return kept
}

func (f *fitter) losses() string {
	var parts []string
	if f.dropped > 0 {
		parts = append(parts, fmt.Sprintf("%d of the plan's entries", f.dropped))
	}
	if f.cut > 0 {
		parts = append(parts, count(f.cut, "line")+" at the places marked …")
	}
	return strings.Join(parts, ", and ")
}
