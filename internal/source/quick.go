package source

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// quick reads the plain block style that nearly all manifests are written in, several times
// faster than the YAML library. It reports nothing: at an anchor, a tag, a tab, a repeated key
// or anything in doubt it gives up, and the library reads the section. A fuzz test holds it
// to the library's values and positions.
//
// Each method that reads a block value leaves the position at the next content.
type quick struct {
	text                   string // ends with a line end
	offset, line, lineFrom int
	depth                  int
	pending                []Node // the content of the maps and lists that are open
	confidential, failed   bool
}

var pendingPool = sync.Pool{New: func() any { return new([]Node) }}

// readQuickly returns a section's map, if it is in the plain style.
func (s *section) readQuickly() (Node, bool) {
	if isMarker(s.text) || strings.ContainsFunc(s.text, isUnusual) {
		return Node{}, false
	}
	pending, _ := pendingPool.Get().(*[]Node)
	defer pendingPool.Put(pending)
	q := quick{text: s.text, line: s.line, pending: (*pending)[:0]}
	q.skipToContent()
	root := q.mapping()
	if *pending = q.pending; q.failed || q.indent() >= 0 {
		return Node{}, false
	}
	s.confidential = q.confidential
	return root, true
}

// isUnusual is true for tabs, for what YAML forbids, and for what it takes as a line end besides \n.
func isUnusual(r rune) bool {
	return r < ' ' && r != '\n' || r >= 0x7f && (r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff)
}

// fail gives up. It moves to the end, where every loop stops.
func (q *quick) fail() Node {
	q.failed, q.offset, q.lineFrom = true, len(q.text), len(q.text)
	return Node{}
}

// indent returns the position within its line, or -1 at the end.
func (q *quick) indent() int {
	if q.offset == len(q.text) {
		return -1
	}
	return q.offset - q.lineFrom
}

func (q *quick) restOfLine() string {
	line, _, _ := strings.Cut(q.text[q.offset:], "\n")
	return line
}

func (q *quick) peek() byte {
	if q.offset == len(q.text) {
		return '\n'
	}
	return q.text[q.offset]
}

func (q *quick) skipSpaces() {
	for q.peek() == ' ' {
		q.offset++
	}
}

func (q *quick) nextLine() {
	q.offset = min(q.offset+len(q.restOfLine())+1, len(q.text))
	q.line, q.lineFrom = q.line+1, q.offset
}

func (q *quick) atLineEnd() bool {
	q.skipSpaces()
	return q.peek() == '\n' || q.peek() == '#' && (q.offset == q.lineFrom || q.text[q.offset-1] == ' ')
}

func (q *quick) skipToContent() {
	for q.atLineEnd() && q.offset < len(q.text) {
		q.nextLine()
	}
}

func (q *quick) atDash() bool {
	return q.peek() == '-' && (q.text[q.offset+1] == ' ' || q.text[q.offset+1] == '\n')
}

func (q *quick) node(kind Kind) Node {
	return Node{Kind: kind, Line: int32(q.line), Column: int32(utf8.RuneCountInString(q.text[q.lineFrom:q.offset]) + 1)}
}

// open starts a map or a list, and returns the mark that finish takes.
func (q *quick) open(kind Kind) (n Node, mark int) {
	if q.depth++; q.depth >= maxDepth {
		q.fail()
	}
	return q.node(kind), len(q.pending)
}

func (q *quick) add(n Node) { q.pending = append(q.pending, n) }

func (q *quick) finish(n Node, mark int) Node {
	if q.depth--; len(q.pending) > mark {
		n.Content, q.pending = slices.Clone(q.pending[mark:]), q.pending[:mark]
	}
	if n.Kind == Map && !q.failed {
		if !hasSimpleKeys(&n) {
			return q.fail()
		}
		q.confidential = q.confidential || holdsSecret(&n)
	}
	return n
}

// block reads a value that starts its line or follows a dash. Its parent is indented by outer.
func (q *quick) block(outer int) Node {
	if q.atDash() {
		return q.sequence()
	}
	ahead := *q
	if _, ok := ahead.key(); ok {
		return q.mapping()
	}
	return q.inline(outer)
}

func (q *quick) mapping() Node {
	n, mark := q.open(Map)
	for indent := q.indent(); !q.failed && q.indent() >= indent; {
		if q.indent() > indent {
			return q.fail()
		}
		key, ok := q.key()
		if !ok {
			return q.fail()
		}
		q.add(key)
		value := q.node(Plain)
		if !q.atLineEnd() {
			value = q.inline(indent)
		} else if q.skipToContent(); q.indent() > indent || q.indent() == indent && q.atDash() {
			value = q.block(indent)
		}
		q.add(value)
	}
	return q.finish(n, mark)
}

func (q *quick) sequence() Node {
	n, mark := q.open(List)
	for indent := q.indent(); q.indent() == indent && q.atDash(); {
		q.offset++
		item := q.node(Plain)
		if q.skipToContent(); q.indent() > indent {
			item = q.block(indent)
		}
		q.add(item)
	}
	return q.finish(n, mark)
}

// longest bounds a key and a line in flow style. YAML limits the first, and columns are counted anew for each value.
const longest = 1000

// key reads a key and its colon.
func (q *quick) key() (n Node, ok bool) {
	from, line := q.offset, q.line
	if rest := q.restOfLine(); q.peek() == '"' || q.peek() == '\'' {
		n = q.quoted()
	} else if colon := keyEnd(rest); colon > 0 && startsPlain(rest) && rest[colon-1] != ' ' && !strings.Contains(rest[:colon], " #") {
		n = q.node(Plain)
		n.Value, q.offset = rest[:colon], q.offset+colon
	} else {
		return n, false
	}
	if q.peek() != ':' || q.line != line || q.offset-from > longest {
		return n, false
	}
	q.offset++
	return n, q.peek() == ' ' || q.peek() == '\n'
}

// keyEnd returns the index of the first colon that has a space or the line's end after it, or -1.
func keyEnd(line string) int {
	if i := strings.Index(line, ": "); i >= 0 || !strings.HasSuffix(line, ":") {
		return i
	}
	return len(line) - 1
}

func startsPlain(s string) bool {
	return s != "" && strings.IndexByte("?:,[]{}#&*!|>'\"%@`", s[0]) < 0 && s != "-" && !strings.HasPrefix(s, "- ")
}
