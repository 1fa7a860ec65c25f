package source

import (
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// failure is a syntax error, at a line of the file.
type failure struct {
	line, column  int
	message, hint string
}

var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// syntax parses a section as JSON if it is JSON, and otherwise as YAML.
// Lines are counted from the section's start.
func (s *section) syntax() ([]*yaml.Node, *failure) {
	var notJSON *failure
	if jsonStart.MatchString(s.text) {
		var roots []*yaml.Node
		if roots, notJSON = s.parseJSON(s.text); notJSON != nil {
			roots, notJSON = s.parseJSON(withoutLastCommas(s.text))
		}
		// YAML would take a comment or a bare word in JSON for part of a key or a value.
		if notJSON == nil || notJSON.hint == commentHint || strings.HasSuffix(strings.ToLower(s.file.Name), ".json") {
			return roots, notJSON
		}
	}
	roots, err := parseYAML(s.text)
	switch {
	case err == nil:
		return roots, nil
	case notJSON != nil:
		return nil, notJSON
	}
	return nil, s.explain()
}

func parseYAML(text string) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, err
		}
		roots = append(roots, document.Content...)
	}
}

var yamlPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// explain describes a section's YAML error. The parser names the line where the enclosing
// block starts, or none, so the place is found as the fewest lines that fail in the same way.
func (s *section) explain() *failure {
	errorIn := func(lines []string) string {
		// The parser words an error on its first line differently, so that line is left empty.
		if _, err := parseYAML("\n" + strings.Join(lines, "")); err != nil {
			return err.Error()
		}
		return ""
	}
	lines := strings.SplitAfter(s.text, "\n")
	whole := errorIn(lines)
	at := sort.Search(len(lines)-1, func(i int) bool { return errorIn(lines[:i+1]) == whole })
	cause := yamlPrefix.ReplaceAllString(whole, "")
	if strings.HasPrefix(cause, "unknown anchor") {
		cause = "an alias names no anchor of this document" // the name may be a password that starts with *
	}
	f := &failure{line: s.line + at, message: "This is not valid YAML: " + cause + ".", hint: yamlHint(cause, lines[at])}
	// A line that is mistaken for text only fails with a later one.
	for _, i := range []int{at, max(at-1, 0), 0} {
		if hint := strayHint(lines[i]); hint != "" {
			f.line, f.hint = s.line+i, hint
		}
	}
	return f
}

// strayHint recognises a line that came along from a web page, a chat or another language.
func strayHint(line string) string {
	switch text := strings.TrimLeft(line, " "); {
	case strings.HasPrefix(text, "\u00a0"), strings.Contains(text, ":\u00a0"), strings.HasPrefix(text, "-\u00a0"):
		return "The line has no-break spaces. Replace them with plain spaces."
	case strings.HasPrefix(line, "```"):
		return "Remove the Markdown fence around the manifest."
	case strings.HasPrefix(line, "<<<<<<<"):
		return "Resolve the merge conflict."
	case strings.HasPrefix(text, "//"), strings.HasPrefix(text, "/*"):
		return commentHint
	}
	return ""
}

const (
	templateHint = "If this is a template, render it first; if the braces are text, put the value in quotes."
	commentHint  = "Remove the comment: JSON has none, and in YAML they start with #."
)

func yamlHint(cause, line string) string {
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	switch {
	case strings.Contains(indent, "\t"):
		return "Indent with spaces: YAML allows no tabs there."
	case strings.Contains(line, "{{"):
		return templateHint
	case strings.Contains(cause, "alias"), strings.Contains(cause, "alphabetic"), strings.Contains(cause, "cannot start any token"):
		return "Put a value that starts with *, &, @, % or ` in quotes."
	case strings.Contains(cause, "mapping values"):
		return `Check the indentation of this line and the one above, and put a value that holds ": " in quotes.`
	case strings.Contains(cause, "expected ':'"):
		return "A key needs a colon and a space after it."
	case strings.Contains(cause, "expected ','"), strings.Contains(cause, "end of stream"):
		return "Close the bracket or quote that is open here."
	case strings.Contains(cause, "escape"), strings.Contains(cause, "hexdecimal"):
		return "Double the backslash, or use single quotes."
	case strings.Contains(cause, "control characters"):
		return `Remove the character, or write it as an escape such as "\e" in double quotes.`
	}
	return "Check the indentation and the quotes of this line and the one above."
}
