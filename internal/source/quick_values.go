package source

import "strings"

// inline reads a value that is no block map or list. Its parent is indented by outer.
func (q *quick) inline(outer int) Node {
	var n Node
	switch q.peek() {
	case '|':
		n = q.literal(outer)
		q.skipToContent()
		return n
	case '"', '\'':
		n = q.quoted()
	case '[', '{':
		if len(q.restOfLine()) > longest {
			return q.fail()
		}
		n = q.flow()
	default:
		return q.plain(outer)
	}
	if !q.atLineEnd() {
		return q.fail()
	}
	q.skipToContent()
	return n
}

// plain reads an unquoted scalar, which goes on over the lines that are indented more than its parent.
func (q *quick) plain(outer int) Node {
	n := q.node(Plain)
	if !startsPlain(q.restOfLine()) {
		return q.fail()
	}
	var folded []byte
	for {
		text, _, commented := strings.Cut(q.restOfLine(), " #")
		if text = strings.TrimRight(text, " "); keyEnd(text) >= 0 {
			return q.fail()
		}
		if folded == nil {
			n.Value = text
		} else {
			folded = append(folded, text...)
		}
		last := q.line
		for q.nextLine(); q.atLineEnd() && q.peek() != '#' && q.indent() >= 0; {
			q.nextLine()
		}
		if commented || q.indent() <= outer || q.peek() == '#' {
			break
		}
		if folded == nil {
			folded = []byte(text)
		}
		if blank := q.line - last - 1; blank > 0 {
			folded = append(folded, strings.Repeat("\n", blank)...)
		} else {
			folded = append(folded, ' ')
		}
	}
	if folded != nil {
		n.Value = string(folded)
	}
	q.skipToContent()
	return n
}

// literal reads the lines after | or |-.
func (q *quick) literal(outer int) Node {
	n, header := q.node(Text), q.restOfLine()
	q.nextLine()
	first := q.restOfLine()
	indent := len(first) - len(strings.TrimLeft(first, " "))
	if header != "|" && header != "|-" || indent <= outer || indent == len(first) {
		return q.fail()
	}
	var text strings.Builder
	for ; q.indent() >= 0; q.nextLine() {
		if rest, ok := strings.CutPrefix(q.restOfLine(), first[:indent]); ok {
			text.WriteString(rest)
		} else if strings.TrimLeft(rest, " ") != "" {
			break
		}
		text.WriteByte('\n')
	}
	length := len(strings.TrimRight(text.String(), "\n"))
	if header == "|" {
		length++
	}
	n.Value = text.String()[:length]
	return n
}

// quoted finds the end of a quoted scalar, and leaves escapes and folding to the library.
func (q *quick) quoted() Node {
	n, rest := q.node(Text), q.text[q.offset:]
	quote, end, simple := rest[0], 1, true
	for ; end < len(rest)-1; end++ {
		if c := rest[end]; quote == '"' && c == '\\' || quote == '\'' && c == quote && rest[end+1] == quote {
			end, simple = end+1, false
		} else if c == quote {
			break
		}
	}
	if end >= len(rest)-1 {
		return q.fail()
	}
	if last := strings.LastIndexByte(rest[:end], '\n'); last >= 0 {
		q.line, q.lineFrom, simple = q.line+strings.Count(rest[:end], "\n"), q.offset+last+1, false
	}
	n.Value, q.offset = rest[1:end], q.offset+end+1
	if !simple {
		roots, err := parseYAML(rest[:end+1])
		if err != nil {
			return q.fail()
		}
		n.Value = roots[0].Value
	}
	return n
}

// flow reads a value in brackets, or one within them, that ends on its line.
func (q *quick) flow() Node {
	q.skipSpaces()
	switch line := q.line; q.peek() {
	case '[':
		return q.flowContent(List, ']')
	case '{':
		return q.flowContent(Map, '}')
	case '"', '\'':
		if n := q.quoted(); q.line == line {
			return n
		}
		return q.fail()
	}
	n, rest := q.node(Plain), q.restOfLine()
	end := strings.IndexAny(rest, ",[]{}:?#")
	if n.Value = strings.TrimRight(rest[:max(end, 0)], " "); !startsPlain(n.Value) {
		return q.fail()
	}
	q.offset += end
	return n
}

func (q *quick) flowContent(kind Kind, closer byte) Node {
	n, mark := q.open(kind)
	if !q.failed {
		q.offset++
	}
	for first := true; !q.failed && !q.take(string(closer)); first = false {
		if !first && !q.take(",") {
			return q.fail()
		}
		if q.add(q.flow()); kind == Map {
			if !q.take(": ") {
				return q.fail()
			}
			q.add(q.flow())
		}
	}
	return q.finish(n, mark)
}

func (q *quick) take(token string) bool {
	q.skipSpaces()
	found := strings.HasPrefix(q.text[q.offset:], token)
	if found {
		q.offset += len(token)
	}
	return found
}
