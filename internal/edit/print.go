package edit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/source"
)

// printed is a line of YAML and the place whose value it shows.
type printed struct {
	text string
	path fieldpath.Path
	// opens marks a line that only starts a map or a list.
	opens bool
}

// printer writes YAML for editing. Unlike a YAML library's encoder it knows each line's path, never
// folds a line, and puts nothing in the text that an editor would tidy away or a terminal obey.
type printer struct{ lines []printed }

func printLines(v any) []printed {
	var p printer
	p.value(nil, "", "", v)
	return p.lines
}

func printText(v any) string {
	var b strings.Builder
	for _, line := range printLines(v) {
		b.WriteString(line.text + "\n")
	}
	return b.String()
}

// value writes v with lead in front of its first line, and indent in front of the others.
func (p *printer) value(path fieldpath.Path, lead, indent string, v any) {
	fields, items := object.Get[object.Object](v), object.Get[[]any](v)
	for _, name := range fieldOrder(fields, len(path) == 0) {
		p.field(path.Field(name), lead, indent, name, fields[name])
		lead = indent
	}
	for i, item := range items {
		p.value(path.Child(fieldpath.Index(i)), lead+"- ", indent+"  ", item)
		lead = indent
	}
	if len(fields)+len(items) > 0 {
		return
	}
	for i, line := range scalarLines(v) {
		if i == 0 {
			line = lead + line
		} else if line != "" {
			line = cmp.Or(indent, "  ") + line
		}
		p.lines = append(p.lines, printed{text: line, path: path})
	}
}

func (p *printer) field(path fieldpath.Path, lead, indent, name string, v any) {
	const longestKey = 1000 // YAML wants a longer one marked with "?"
	key := word(name)
	if len(key) > longestKey {
		p.lines = append(p.lines, printed{lead + "? " + key, path, true})
		lead, key = indent, ""
	}
	below := indent + "  "
	switch {
	case len(object.Get[[]any](v)) > 0:
		below = indent
	case len(object.Get[object.Object](v)) == 0:
		p.value(path, lead+key+": ", below, v)
		return
	}
	p.lines = append(p.lines, printed{lead + key + ":", path, true})
	p.value(path, below, below, v)
}

var (
	rootRanks = map[string]int{"apiVersion": -3, "kind": -2, "metadata": -1, "status": 1}
	nameRanks = map[string]int{"name": -2, "namespace": -1}
)

// fieldOrder sorts by name, but starts with what says which thing this is.
func fieldOrder(fields object.Object, root bool) []string {
	ranks := nameRanks
	if root && fields["apiVersion"] != nil {
		ranks = rootRanks
	}
	return slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return cmp.Or(ranks[a]-ranks[b], strings.Compare(a, b)) })
}

func scalarLines(v any) []string {
	switch v := v.(type) {
	case float64:
		return []string{fmt.Sprint(v)}
	case string:
		return stringLines(v)
	}
	return []string{object.JSON(v)}
}

func stringLines(s string) []string {
	body, ends := strings.CutSuffix(s, "\n")
	lines := strings.Split(body, "\n")
	switch {
	case !strings.Contains(s, "\n"):
		return []string{word(s)}
	case !fitsBlock(lines):
		return quotedLines(s)
	case ends:
		return append([]string{"|"}, lines...)
	}
	return append([]string{"|-"}, lines...)
}

// fitsBlock reports whether the lines can stand in a block scalar with no white space at the ends, where editors trim it.
func fitsBlock(lines []string) bool {
	first, last := lines[0], lines[len(lines)-1]
	return first != "" && first[0] != ' ' && first[0] != '\t' && last != "" && !slices.ContainsFunc(lines, func(line string) bool {
		return strings.TrimRight(line, " \t") != line || strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && !strconv.IsPrint(r) })
	})
}

// quotedLines writes a string in double quotes, with an escaped line break after each \n. Go's escapes are all YAML's too.
func quotedLines(s string) []string {
	var lines []string
	open := `"`
	for line := range strings.Lines(s) {
		quoted := strconv.Quote(line)
		if open == "" && line[0] == ' ' {
			open = `\`
		}
		lines, open = append(lines, open+quoted[1:len(quoted)-1]+`\`), ""
	}
	last := len(lines) - 1
	lines[last] = strings.TrimSuffix(lines[last], `\`) + `"`
	return lines
}

var plainStart = regexp.MustCompile(`^([\pL\pN/_$(]|\.[^.]|--?[\pL\pN])`)

// word writes a string on one line, bare where it can only be read back as itself.
func word(s string) string {
	bare := source.Node{Value: s}
	_, isNumber := bare.Number()
	_, isBool := bare.Bool()
	if isNumber || isBool || bare.IsNull() || !plainStart.MatchString(s) ||
		strings.HasSuffix(s, " ") || strings.HasSuffix(s, ":") || strings.Contains(s, ": ") || strings.Contains(s, " #") ||
		strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(s)
	}
	return s
}
