package source

import (
	"regexp"
	"strings"
	"sync"

	"github.com/belay-k8s/belay/plan"
)

// section is the text between two document markers. It is parsed on its own,
// so that an error in it does not hide those of the others.
type section struct {
	file     *File
	text     string
	line     int    // of the text's start in the file
	template string // from Helm's "# Source:" comment
	// confidential is set where the text may hold a Secret's value. It covers the whole
	// section, because flow style, JSON and aliases can put that value on any line.
	confidential bool

	splitLines sync.Once
	lines      []string
}

// split cuts a file at the lines that start with --- or ..., which YAML allows in no value.
// Comments and directives before a document's content, and empty documents, are left out.
func split(file *File) []*section {
	var sections []*section
	var open *section
	var template string
	start, offset, number := 0, 0, 0
	for line := range strings.Lines(file.Text) {
		number++
		content := line
		if isMarker(line) {
			if open != nil {
				open.text = file.Text[start:offset]
			}
			open, template, content = nil, "", line[3:]
		}
		if open == nil {
			content = strings.TrimSpace(content)
			if name, ok := strings.CutPrefix(content, "# Source: "); ok && template == "" {
				template = name
			}
			if content != "" && content[0] != '#' && !strings.HasPrefix(line, "%YAML ") {
				open, start = &section{file: file, text: file.Text[offset:], line: number, template: template}, offset
				sections = append(sections, open)
			}
		}
		offset += len(line)
	}
	return sections
}

func isMarker(line string) bool {
	return (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) &&
		(len(line) == 3 || line[3] == '\n' || line[3] == ' ' || line[3] == '\t' || line[3] == '#')
}

// place returns a position in the file, with its line where that may be shown.
func (s *section) place(line, column int) plan.Source {
	at := plan.Source{File: s.file.Name, Line: line, Column: column, Template: s.template}
	if s.confidential {
		return at
	}
	s.splitLines.Do(func() { s.lines = strings.Split(s.text, "\n") })
	if i := line - s.line; i >= 0 && i < len(s.lines) {
		at.Text = clip(s.lines[i], column)
	}
	return at
}

// clip shortens a long line. It keeps the start if the column is near it, so that the column
// still points into the text, and otherwise what is around the column, which then lies past the end.
func clip(line string, column int) string {
	const width, hopeless = 160, 1 << 16
	if len(line) <= width {
		return line
	}
	if len(line) > hopeless {
		if column > hopeless/8 {
			return ""
		}
		line = line[:hopeless]
	}
	runes, before := []rune(line), ""
	end := width
	if column > width && column <= len(runes) {
		runes, before, end = runes[column-width/4:], "…", width/2
	}
	if len(runes) <= end {
		return before + string(runes)
	}
	return before + string(runes[:end]) + "…"
}

var (
	anyKind     = regexp.MustCompile(`\bkind["']?\s*:\s*["']?[A-Z]`)
	secretSigns = regexp.MustCompile(`(?i)\bkind\W*secret|kind["']?\s*:\s*[*&!|>]|stringData|:\s*["']?Secret["']?\s*[,}\n]`)
)

// mayHoldSecret judges text that could not be parsed. Text that names no kind could be any.
func mayHoldSecret(text string) bool {
	return !anyKind.MatchString(text) || secretSigns.MatchString(text)
}
