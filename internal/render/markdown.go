package render

import (
	"fmt"
	"io"
	"slices"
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
	var all [aboutCreates + 1][]passage
	for _, b := range d.blocks {
		all[b.topic] = append(all[b.topic], newPassage(b))
	}
	f := fitter{room: markdownLimit - markdownFrame}
	kept := f.fit(slices.Concat(all[aboutErrors], all[aboutDeletes]), 0)
	// One huge update does not push out the names of all new objects, nor do they push out the updates.
	kept = append(kept, f.fit(slices.Concat(all[aboutWarnings], all[aboutUpdates]), min(totalSize(all[aboutCreates]), f.room/5))...)
	kept = append(kept, f.fit(all[aboutCreates], 0)...)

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
	line := strings.TrimRight(mark+" "+r.format(false), " ")
	if text := strings.TrimLeft(line, " "); strings.HasPrefix(text, "`") && len(line)-len(text) < 4 {
		return "    " + text
	}
	return line
}
