package cli

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/render"
	"github.com/belay-k8s/belay/plan"
)

// marks are the comment lines that belay puts into the editor. They start with a prefix that
// the text does not hold, and are taken out before it is parsed, so they are harmless even
// in a block scalar, and no line of the user's is mistaken for one.
type marks struct {
	prefix    string
	problems  []plan.Problem
	conflicts []belay.Conflict
	// settled are earlier conflicts. They stay in sight, because their sides still count.
	settled []belay.Conflict
	sides   map[string]belay.Side
}

func newMarks(text string, result belay.EditResult) marks {
	m := marks{prefix: "#belay>", conflicts: result.Conflicts}
	for n := 2; strings.Contains(text, m.prefix); n++ {
		m.prefix = fmt.Sprintf("#belay%d>", n)
	}
	for _, o := range result.Plan.Objects {
		m.problems = append(m.problems, o.Problems...)
	}
	return m
}

// insert returns the text with a heading, and with each problem above its line.
func (m marks) insert(ref plan.Ref, text string) string {
	lines := slices.Collect(strings.Lines(text))
	above := map[int][]string{}
	heading := []string{"Editing " + ref.String() + ". An empty file cancels. Lines like this one are not saved."}
	if len(m.problems) > 0 {
		heading = []string{
			ref.String() + " was not saved. The problems are marked like this.",
			"Close the editor without a change to give up; your text is then kept in a file.",
		}
	}
	for i, c := range m.settled {
		heading = append(heading, "You chose a side for "+c.Path+":", fmt.Sprintf("keep %d: %s", len(m.conflicts)+i+1, m.sides[c.ID]))
	}
	shown := 0
	for _, p := range m.problems {
		note := []string{string(p.Severity) + ": " + p.Message}
		if p.Hint != "" {
			note = append(note, p.Hint)
		}
		if shown < len(m.conflicts) && p.Code == plan.CodeConflict && p.Path == m.conflicts[shown].Path {
			note = slices.Concat([]string{"conflict: " + p.Message}, conflictSides(m.conflicts[shown]), []string{
				`Type "mine" or "theirs" after the next colon. Mine is whatever this file says when you save it.`,
				fmt.Sprintf("keep %d:", shown+1),
			})
			shown++
		}
		if p.Source == nil || p.Source.Line == 0 || len(lines) == 0 {
			heading = append(heading, note...)
		} else {
			at := min(p.Source.Line, len(lines)) - 1
			above[at] = append(above[at], note...)
		}
	}
	var b strings.Builder
	m.write(&b, "", heading)
	for i, line := range lines {
		m.write(&b, line[:len(line)-len(strings.TrimLeft(line, " "))], above[i])
		b.WriteString(line)
	}
	return b.String()
}

func (m marks) write(b *strings.Builder, indent string, notes []string) {
	for _, note := range notes {
		for line := range strings.SplitSeq(render.Safe(note), "\n") {
			b.WriteString(indent + strings.TrimSpace(m.prefix+" "+line) + "\n")
		}
	}
}

var choice = regexp.MustCompile(`(?i)^ ?keep (\d+):\s*"?(mine|theirs)"?\s*$`)

// remove returns the text without marks, and the sides that the user typed into them.
func (m marks) remove(marked string) (string, map[string]belay.Side) {
	var b strings.Builder
	chosen, numbered := map[string]belay.Side{}, slices.Concat(m.conflicts, m.settled)
	for line := range strings.Lines(marked) {
		note, isMark := strings.CutPrefix(strings.TrimLeft(line, " \t"), m.prefix)
		if !isMark {
			b.WriteString(line)
		} else if match := choice.FindStringSubmatch(note); match != nil {
			if n, _ := strconv.Atoi(match[1]); n >= 1 && n <= len(numbered) {
				chosen[numbered[n-1].ID] = belay.Side(strings.ToLower(match[2]))
			}
		}
	}
	return b.String(), chosen
}

// conflictSides lays out the three values of a conflict, one below the other.
func conflictSides(c belay.Conflict) []string {
	var lines []string
	for _, side := range [][2]string{{"before:", c.Base}, {"theirs:", c.Theirs}, {"mine:", c.Mine}} {
		label := side[0]
		for line := range strings.SplitSeq(cmp.Or(side[1], "(absent)"), "\n") {
			lines, label = append(lines, fmt.Sprintf("  %-7s %s", label, line)), ""
		}
	}
	return lines
}
