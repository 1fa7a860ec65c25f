package render

import (
	"fmt"
	"html"
	"sort"
	"strings"
)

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
		p.title = code(b.rows[0].text)
		if b.gist != "" {
			p.title += " " + code(b.gist)
		}
	}
	return p
}

func code(text string) string {
	return "<code>" + html.EscapeString(clip(oneLine(text), 160)) + "</code>"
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
	const longest = 300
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

func totalSize(passages []passage) int {
	total := 0
	for _, p := range passages {
		total += p.size()
	}
	return total
}

// fit shortens the longest passages until all fit with reserve bytes to spare. Where that is not enough, it drops the last ones.
func (f *fitter) fit(passages []passage, reserve int) []passage {
	shorten := func(limit int) (short []passage, lost []int) {
		for _, p := range passages {
			least := limit
			if p.topic == aboutErrors || p.topic == aboutWarnings {
				least = max(limit, 600) // a heading without its message is of no use
			}
			s, n := p.within(least)
			short, lost = append(short, s), append(lost, n)
		}
		return short, lost
	}
	short, lost := shorten(sort.Search(f.room, func(limit int) bool {
		short, _ := shorten(limit + 1)
		return totalSize(short) > f.room-reserve
	}))
	for i, p := range short {
		if p.size() > f.room-reserve {
			f.dropped += len(short) - i
			f.room = reserve
			return short[:i]
		}
		f.room -= p.size()
		f.cut += lost[i]
	}
	return short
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
