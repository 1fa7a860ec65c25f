package render

import (
	"io"
	"strings"
)

// row is one line of a view. Its text and note are raw, and may hold anything.
type row struct {
	// depth is the indentation, in steps of two columns.
	depth int
	// mark is a sign such as + or ~ before the text.
	mark string
	text string
	// note stands apart, to the right.
	note string
	tone tone
	// was and will follow the text, if a value changes within one row.
	was, will string
	// from and to are the bytes of the text that stand out in colour.
	from, to int
	extent   *extent
}

const (
	arrow  = " → "
	unfold = " (--full shows all)"
)

// tone is a terminal's code for a colour or a weight.
type tone string

const (
	plain   tone = ""
	strong  tone = "1"
	faint   tone = "2"
	inverse tone = "7"
	red     tone = "31"
	green   tone = "32"
	yellow  tone = "33"
	magenta tone = "35"
	cyan    tone = "36"
)

func (t tone) bold() tone {
	if t == plain {
		return strong
	}
	return strong + ";" + t
}

func (t tone) paint(s string, color bool) string {
	if !color || t == plain || s == "" {
		return s
	}
	return "\x1b[" + string(t) + "m" + s + "\x1b[0m"
}

// noteColumn is where notes line up, if the text before them leaves room.
const noteColumn = 63

func (r row) format(color bool) string {
	indent, text := strings.Repeat("  ", r.depth), unbroken(r.text)
	if r.mark != "" {
		text = r.mark + " " + text
	}
	if text = strings.TrimRight(text, " "); text == "" {
		return ""
	}
	line := indent + r.tone.paint(text, color)
	if color && r.from < r.to {
		line = indent + r.tone.paint(r.mark+" "+unbroken(r.text[:r.from]), true) +
			(r.tone+";"+inverse).paint(unbroken(r.text[r.from:r.to]), true) + r.tone.paint(unbroken(r.text[r.to:]), true)
	}
	if r.was != "" {
		was, will := unbroken(r.was), unbroken(r.will)
		line += " " + red.paint(was, color) + arrow + green.paint(will, color)
		text += " " + was + arrow + will
	}
	if r.note == "" {
		return line
	}
	gap := max(noteColumn-len(indent)-cells(text), 2)
	return line + strings.Repeat(" ", gap) + faint.paint(oneLine(strings.TrimSpace(r.note)), color)
}

// block is a run of rows about one thing. The first is its heading.
type block struct {
	topic topic
	rows  []row
	// gist tells the block from others with a like heading, where only headings show.
	gist string
	// tight blocks follow one another with no blank line.
	tight bool
}

// topic sorts blocks into the sections of the Markdown view.
type topic int

const (
	aboutErrors topic = iota
	aboutDeletes
	aboutWarnings
	aboutUpdates
	aboutCreates
)

func writeBlocks(w io.Writer, blocks []block, o Options) error {
	var b strings.Builder
	for i, current := range blocks {
		if i > 0 && (!current.tight || !blocks[i-1].tight) {
			b.WriteByte('\n')
		}
		for _, r := range current.rows {
			b.WriteString(r.format(o.Color))
			b.WriteByte('\n')
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// hanging fills rows of about limit columns with words, and indents all but the first.
func hanging(words []string, depth, limit int, t tone) []row {
	rows := []row{{depth: depth, text: words[0], tone: t}}
	for _, word := range words[1:] {
		if last := &rows[len(rows)-1]; cells(last.text)+1+cells(word) <= limit-2*(last.depth-depth) {
			last.text += " " + word
		} else {
			rows = append(rows, row{depth: depth + 2, text: word, tone: t})
		}
	}
	return rows
}

// paragraph returns a row for each line of text. Later lines are indented, so that none can pose as a heading.
func paragraph(text string, depth int, t tone) []row {
	var rows []row
	for i, line := range strings.Split(strings.TrimRight(text, "\n"), "\n") {
		rows = append(rows, row{depth: depth + 2*min(i, 1), text: line, tone: t})
	}
	return rows
}

// folded is the row that stands for what only --full shows.
func folded(depth int, what string) row {
	return row{depth: depth, text: "… " + what + unfold, tone: faint}
}
