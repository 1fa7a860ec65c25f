package render

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Safe returns s with terminal escapes, control characters and bidirectional
// controls spelled out, as in \x1b. It keeps newlines and tabs.
func Safe(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\r':
			b.WriteString(`\r`)
		case size == 1 && (r == utf8.RuneError || acts(r)):
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case acts(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

// acts reports whether a terminal or a browser would obey r rather than show it.
func acts(r rune) bool {
	if r < utf8.RuneSelf {
		return r == 0x7f || r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// unbroken is Safe for text that must not start a line of its own, where it could pose as part of the plan.
func unbroken(s string) string { return strings.ReplaceAll(Safe(s), "\n", `\n`) }

// oneLine is unbroken for text whose width must be known.
func oneLine(s string) string { return strings.ReplaceAll(unbroken(s), "\t", `\t`) }

// cells returns how many terminal columns s takes.
func cells(s string) int {
	n := 0
	for _, r := range s {
		n += runeCells(r)
	}
	return n
}

func runeCells(r rune) int {
	switch {
	case r < utf8.RuneSelf:
		return 1
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// clip cuts s to at most limit columns, and marks the cut with an ellipsis.
func clip(s string, limit int) string {
	used, cut := 0, 0
	for i, r := range s {
		if used < limit {
			cut = i
		}
		if used += runeCells(r); used > limit {
			return s[:cut] + "…"
		}
	}
	return s
}

// count returns "1 object" or "2 objects".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
