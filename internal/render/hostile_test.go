package render

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/plan"
)

var hostile = []string{
	"\x1b[2J\x1b]0;title\a", "\u009b31m", "a\rb\bc\x7f\x00", "\u202eright\u2066to\u2028left", "\xff\xc2",
	"x\nforged line\n", "\n```\n# heading\n", "```", "\t```", "\n~~~\n", "x\r```\r",
	"</code></summary></details><img src=x onerror=alert(1)>", "@team [link](https://example.com) **bold** #1",
}

// everywhere returns a plan with s in each place that a manifest or a cluster can fill.
func everywhere(s string) *plan.Plan {
	ref := plan.Ref{APIVersion: s, Kind: s, Namespace: s, Name: s}
	source := &plan.Source{File: s, Line: 1, Column: 2, Template: s, Text: s}
	warning := plan.Problem{Severity: plan.Warning, Message: s, Hint: s, Source: source}
	failure := plan.Problem{Severity: plan.Error, Message: s, Hint: s, Source: source}
	content := map[string]any{s: []any{s, "a\nb\n" + s}}
	changes := []plan.Change{
		{Path: fieldpath.Of(s, s).Child(fieldpath.Key(map[string]any{s: s})).String(), Op: plan.OpAdd, After: content, Owner: s},
		{Path: s, Op: plan.OpChange, Before: s, After: s + s},
		{Path: "data.text", Op: plan.OpChange, Before: s + "\na\n", After: s + "\n" + s + "\n"},
		{Path: fieldpath.Of("metadata", "labels", s).String(), Op: plan.OpAdd, After: s, Cause: plan.CauseServer},
	}
	p := &plan.Plan{Problems: []plan.Problem{warning, failure}}
	add := func(action plan.Action, alter func(*plan.Object)) {
		o := plan.Object{Ref: ref, Source: source, Action: action, CheckedBy: plan.BySchema, Changes: changes, After: content}
		o.Name += strings.Repeat("x", len(p.Objects))
		alter(&o)
		p.Objects = append(p.Objects, o)
	}
	for range many {
		add(plan.Update, func(o *plan.Object) { o.Problems, o.RestartsPods = []plan.Problem{warning}, true })
	}
	add(plan.Create, func(*plan.Object) {})
	add(plan.Create, func(o *plan.Object) { o.Predecessor = s })
	add(plan.Update, func(o *plan.Object) { o.Problems = []plan.Problem{failure} })
	add(plan.Delete, func(o *plan.Object) { o.Finalizers, o.Dependents = []string{s}, []plan.Dependent{{Ref: ref}} })
	return p
}

func asReport(w io.Writer, p *plan.Plan, o Options) error {
	r := &plan.Report{Backup: p.Objects[0].Name}
	for i, state := range []plan.State{plan.Done, plan.Pending, plan.Failed, plan.Unknown, plan.NotStarted} {
		x := p.Objects[i]
		r.Results = append(r.Results, plan.Result{Object: x.Ref, Action: x.Action, State: state, Message: x.Name, Drift: x.Changes, Warnings: x.Problems})
	}
	return Report(w, r, o)
}

func asProgress(w io.Writer, p *plan.Plan, _ Options) error {
	var b strings.Builder
	NewProgress(&b, 200).Update(p.Objects[0].Kind, 1, 2, p.Objects[0].Name)
	_, err := io.WriteString(w, strings.TrimPrefix(b.String(), eraseLine))
	return err
}

func TestNothingReachesTheTerminal(t *testing.T) {
	views := map[string]view{
		"text": Text, "markdown": Markdown, "unified": Unified, "problems": Problems, "json": asJSON, "report": asReport, "progress": asProgress,
	}
	for name, v := range views {
		for _, s := range hostile {
			for _, full := range []bool{false, true} {
				got := draw(t, v, everywhere(s), Options{Full: full})
				obeyed := strings.ContainsFunc(got, func(r rune) bool {
					return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
				})
				if obeyed || !utf8.ValidString(got) || strings.Contains(got, "\nforged") {
					t.Errorf("%s lets %q through:\n%q", name, s, got)
				}
			}
		}
	}
}

var (
	closingFence = regexp.MustCompile("^ {0,3}```+[ \t]*$")
	// What may stand outside a code block: belay's own words, and code elements with no markup in them.
	ownLine = regexp.MustCompile(`^(|#{3,4} [a-zA-Z ]+|\*\*[\w ,:.]+\*\*|[\w ,.()-]+|</details>|` +
		`<details><summary>(\d+ objects?|(<code>[^<>]*</code> ?)+)</summary>)$`)
)

func TestMarkdownKeepsTextInCode(t *testing.T) {
	for _, s := range hostile {
		inCode := false
		for line := range strings.SplitSeq(draw(t, Markdown, everywhere(s), Options{}), "\n") {
			switch {
			case inCode:
				inCode = !closingFence.MatchString(line)
			case line == "```diff":
				inCode = true
			case !ownLine.MatchString(line) || strings.HasPrefix(line, "forged"):
				t.Errorf("with %q, this stands outside a code block: %q", s, line)
			}
		}
		if inCode {
			t.Errorf("with %q, a code block is not closed", s)
		}
	}
}

func TestColourOnlyAddsColour(t *testing.T) {
	codes := regexp.MustCompile("\x1b\\[[0-9;]+m")
	for _, v := range []view{Text, Unified} {
		p := load[plan.Plan](t, "upgrade")
		coloured, bare := draw(t, v, p, Options{Color: true}), draw(t, v, p, Options{})
		if coloured == bare {
			t.Error("no colour")
		}
		if diff := cmp.Diff(bare, codes.ReplaceAllString(coloured, "")); diff != "" {
			t.Error(diff)
		}
	}
}

func TestColourPicksOutTheWordThatDiffers(t *testing.T) {
	got := draw(t, Text, load[plan.Plan](t, "upgrade"), Options{Color: true})
	if want := "\x1b[32m+   timeout \x1b[0m\x1b[32;7m9\x1b[0m\n"; !strings.Contains(got, want) {
		t.Errorf("%q is missing from %q", want, got)
	}
}

func TestJSONReadsBack(t *testing.T) {
	want := map[string]any{"text": "\u202e\u009b\x7f\x1b<é>\n", "number": int64(9007199254740993)}
	var b strings.Builder
	if err := JSON(&b, want); err != nil {
		t.Fatal(err)
	}
	var got map[string]any
	if err := json.Unmarshal([]byte(b.String()), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSafe(t *testing.T) {
	for in, want := range map[string]string{
		"plain é 商店 \ufffd\n\t": "plain é 商店 \ufffd\n\t",
		"\x1b[31m\r\x7f":        `\x1b[31m\r\x7f`,
		"\u009b\u202e\xff":      `\u009b\u202e\xff`,
	} {
		if got := Safe(in); got != want {
			t.Errorf("Safe(%q) = %q, want %q", in, got, want)
		}
	}
}
