package source

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// jsonLiteral tags a number, boolean or null of JSON. YAML cannot spell this tag.
const jsonLiteral = "json literal"

// parseJSON reads one or more JSON values. A YAML parser would refuse surrogate pairs,
// long keys and values that follow each other.
func (s *section) parseJSON(text string) ([]*yaml.Node, *failure) {
	var roots []*yaml.Node
	decoder := json.NewDecoder(strings.NewReader(text))
	c := cursor{text: text, line: 1, column: 1}
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, s.explainJSON(c)
		}
		roots = append(roots, c.value())
	}
}

var stringOrLastComma = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|,\s*[}\]]`)

// withoutLastCommas blanks each comma before a closing bracket, which kubectl lets pass.
func withoutLastCommas(text string) string {
	return stringOrLastComma.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == ',' {
			return " " + match[1:]
		}
		return match
	})
}

var quotedCharacter = regexp.MustCompile(`^invalid character '.+?' `)

// explainJSON describes the error in the value that c stands before.
func (s *section) explainJSON(c cursor) *failure {
	rest := strings.TrimRight(c.text[c.offset:], " \t\n")
	cause, offset := "it ends too early", len(rest)
	var syntax *json.SyntaxError
	err := json.NewDecoder(strings.NewReader(rest)).Decode(new(json.RawMessage))
	if errors.As(err, &syntax) {
		// The character may be part of a Secret.
		cause, offset = quotedCharacter.ReplaceAllString(syntax.Error(), "unexpected character "), int(syntax.Offset)-1
	}
	c.advance(min(max(offset, 0), len(rest)))
	hint := "Check the commas, quotes and brackets here. The only bare words in JSON are true, false and null."
	if rest = c.text[c.offset:]; strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") {
		hint = commentHint
	}
	return &failure{s.line + c.line - 1, c.column, "This is not valid JSON: " + cause + ".", hint}
}

// cursor adds positions to JSON that is known to be valid.
type cursor struct {
	text                 string
	offset, line, column int
}

func (c *cursor) advance(n int) {
	for _, b := range []byte(c.text[c.offset : c.offset+n]) {
		if b == '\n' {
			c.line, c.column = c.line+1, 1
		} else if utf8.RuneStart(b) {
			c.column++
		}
	}
	c.offset += n
}

// next moves to the next value or closing bracket and returns its first byte.
func (c *cursor) next() byte {
	rest := c.text[c.offset:]
	c.advance(len(rest) - len(strings.TrimLeft(rest, " \t\n,:")))
	return c.text[c.offset]
}

func (c *cursor) value() *yaml.Node {
	first := c.next()
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: c.line, Column: c.column}
	switch first {
	case '{', '[':
		if n.Kind = yaml.MappingNode; first == '[' {
			n.Kind = yaml.SequenceNode
		}
		for c.advance(1); c.next() != '}' && c.text[c.offset] != ']'; {
			n.Content = append(n.Content, c.value())
		}
		c.advance(1)
	case '"':
		n.Style, n.Value = yaml.DoubleQuotedStyle, c.quoted()
	default:
		var raw json.RawMessage
		rest := c.text[c.offset:]
		if end := strings.IndexAny(rest, " \t\n,]}"); end >= 0 && json.Valid([]byte(rest[:end])) {
			n.Value = rest[:end]
		} else if json.NewDecoder(strings.NewReader(rest)).Decode(&raw) == nil { // outside brackets, nothing need follow it
			n.Value = string(raw)
		}
		n.Tag = jsonLiteral
		c.advance(len(n.Value))
	}
	return n
}

func (c *cursor) quoted() string {
	rest := c.text[c.offset:]
	end, escaped := 1, false
	for ; rest[end] != '"'; end++ {
		if rest[end] == '\\' {
			end, escaped = end+1, true
		}
	}
	c.advance(end + 1)
	if !escaped {
		return rest[1:end]
	}
	var s string
	_ = json.Unmarshal([]byte(rest[:end+1]), &s) // the text is valid
	return s
}
