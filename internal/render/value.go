package render

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v2"
)

// inline writes a value on one line, after a key.
func inline(v any) string {
	if s, isString := v.(string); isString {
		return scalar(s, false)
	}
	return flow(v)
}

// flow writes a value on one line, in YAML's flow style.
func flow(v any) string {
	var b strings.Builder
	writeFlow(&b, v)
	return b.String()
}

func writeFlow(b *strings.Builder, v any) {
	switch v := v.(type) {
	case string:
		b.WriteString(scalar(v, true))
	case map[string]any:
		b.WriteByte('{')
		for i, key := range slices.Sorted(maps.Keys(v)) {
			if i > 0 {
				b.WriteString(", ")
			}
			b.WriteString(scalar(key, true) + ": ")
			writeFlow(b, v[key])
		}
		b.WriteByte('}')
	case []any:
		b.WriteByte('[')
		for i, item := range v {
			if i > 0 {
				b.WriteString(", ")
			}
			writeFlow(b, item)
		}
		b.WriteByte(']')
	default:
		text, err := json.Marshal(v)
		if err != nil {
			fmt.Fprint(b, v)
		}
		b.Write(text)
	}
}

// scalar quotes a string that could be taken for another value, or that holds something invisible.
func scalar(s string, inFlow bool) string {
	if strings.ContainsFunc(s, invisible) {
		return strconv.Quote(s)
	}
	if s == "" || s != strings.TrimSpace(s) || strings.ContainsAny(s[:1], "?:,[]{}#&*!|>'\"%@`") ||
		strings.HasPrefix(s, "- ") || strings.HasSuffix(s, ":") || strings.Contains(s, ": ") || strings.Contains(s, " #") ||
		inFlow && strings.ContainsAny(s, ",[]{}") || strings.ContainsAny(s, "→…") || !readsAsString(s) {
		if strings.ContainsAny(s, `"\`) && !strings.Contains(s, "'") {
			return "'" + s + "'"
		}
		return strconv.Quote(s)
	}
	return s
}

func invisible(r rune) bool { return !strconv.IsPrint(r) }

// multiline reports whether s has a newline before its end.
func multiline(s string) bool { return strings.Contains(strings.TrimSuffix(s, "\n"), "\n") }

// keywords are the words that YAML takes for a boolean or null, in some case or other.
var keywords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

// readsAsString reports false for a word that YAML takes for a number, a boolean or null.
// Parsing is slow, so it is kept for the words that could be one.
func readsAsString(s string) bool {
	numeric := strings.ContainsAny(s[:1], "+-.0123456789")
	plain := unicode.IsLetter(rune(s[0])) && !slices.ContainsFunc(keywords, func(word string) bool { return strings.EqualFold(s, word) })
	if plain || !numeric && len(s) > len("false") {
		return true
	}
	var v any
	return yaml.Unmarshal([]byte(s), &v) == nil && v == s
}

// entry writes a value after its lead ("key:" or "-") as YAML lines, in flow style wherever that fits the room.
func (l *layout) entry(lead string, v any, room int) []string {
	s, isString := v.(string)
	if isString && (multiline(s) || strings.HasSuffix(s, "\n") && strings.Contains(s, `"`)) {
		text, ended := strings.CutSuffix(s, "\n")
		style := " |-"
		if ended {
			style = " |"
		}
		return append([]string{lead + style}, indented(strings.Split(text, "\n"))...)
	}
	if line := lead + " " + inline(v); cells(line) <= room || !branches(v) {
		return []string{line}
	}
	body := indented(l.body(v, max(room-2, 40)))
	if lead == "-" {
		body[0] = "-" + body[0][1:]
		return body
	}
	return append([]string{lead}, body...)
}

// body writes a value as YAML lines, one or more for each of its fields or items.
func (l *layout) body(v any, room int) []string {
	if !branches(v) {
		return []string{inline(v)}
	}
	var lines []string
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			lines = append(lines, l.entry(scalar(key, false)+":", v[key], room)...)
		}
	case []any:
		for _, item := range v {
			lines = append(lines, l.entry("-", item, room)...)
		}
	}
	return lines
}

// branches reports whether v is a map or a list with something in it.
func branches(v any) bool {
	fields, _ := v.(map[string]any)
	items, _ := v.([]any)
	return len(fields)+len(items) > 0
}

func indented(lines []string) []string {
	for i, line := range lines {
		lines[i] = "  " + line
	}
	return lines
}
