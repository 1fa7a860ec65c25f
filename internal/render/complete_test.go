package render

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-k8s/belay/plan"
)

// anyChange draws from few paths and values, so that changes recur within and across objects.
// It also returns the words that a reader must be shown.
func anyChange(t *rapid.T) (plan.Change, []string) {
	pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "") }
	leaf := pick("size", "tint")
	c := plan.Change{
		Path: pick("", "spec.", "spec.versions[name=v1].schema.openAPIV3Schema.properties.", "spec.versions[name=v2].schema.openAPIV3Schema.properties.") +
			pick("", "left.", "right.", "left.items[0].", "left.items[1].") + leaf,
		Op:    plan.Op(pick("add", "remove", "change")),
		Cause: plan.Cause(pick("manifest", "manifest", "repair", "server")),
	}
	long, lines := strings.Repeat("padding ", 40), strings.Repeat("          line\n", 6)
	shape := rapid.SampledFrom([]func(string) any{
		func(s string) any { return s },
		func(s string) any { return long + s + " " + long + "end" },
		func(s string) any { return lines + "          " + s + "\n" + lines },
		func(s string) any { return map[string]any{"a": long + "end", "b": []any{lines, s}} },
	}).Draw(t, "")
	words := []string{leaf}
	if c.Op != plan.OpAdd {
		words = append(words, pick("oldA", "oldB"))
		c.Before = shape(words[len(words)-1])
	}
	if c.Op != plan.OpRemove {
		words = append(words, pick("newA", "newB"))
		c.After = shape(words[len(words)-1])
	}
	return c, words
}

// However changes are shared, merged and folded, each one's values show, and the text would differ without it.
func TestNoChangeGoesMissing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type candidate struct {
			change plan.Change
			words  []string
		}
		pool := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) candidate {
			c, words := anyChange(t)
			return candidate{c, words}
		}), 1, 8, func(c candidate) string { return c.change.Path }).Draw(t, "pool")

		p := &plan.Plan{}
		var words []string
		for i := range rapid.IntRange(1, 5).Draw(t, "objects") {
			o := plan.Object{Ref: plan.Ref{Kind: "Widget", Name: fmt.Sprint("object", i)}, Action: plan.Update}
			for _, c := range pool {
				if rapid.Bool().Draw(t, "has") {
					o.Changes = append(o.Changes, c.change)
					if !byServer(c.change) {
						words = append(words, c.words...)
					}
				}
			}
			p.Objects, words = append(p.Objects, o), append(words, o.Name)
		}
		v := rapid.SampledFrom([]view{Text, Markdown}).Draw(t, "view")
		options := Options{HideServer: rapid.Bool().Draw(t, "hide"), Width: rapid.SampledFrom([]int{0, 1, 80}).Draw(t, "width")}

		got := draw(t, v, p, options)
		for _, word := range words {
			if !strings.Contains(got, word) {
				t.Fatalf("%s is missing from:\n%s", word, got)
			}
		}
		for i, o := range p.Objects {
			for j, c := range o.Changes {
				p.Objects[i].Changes = slices.Delete(slices.Clone(o.Changes), j, j+1)
				if draw(t, v, p, options) == got {
					t.Fatalf("%s of %s makes no difference to:\n%s", c.Path, o.Name, got)
				}
			}
			p.Objects[i] = o
		}
	})
}

func updateOf(name string, changes ...plan.Change) plan.Object {
	return plan.Object{Ref: plan.Ref{Kind: "ConfigMap", Name: name}, Action: plan.Update, Changes: changes}
}

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

func TestFoldsAreMarkedAndUnfold(t *testing.T) {
	deletion := plan.Object{Action: plan.Delete}
	for i := range 100 {
		deletion.Dependents = append(deletion.Dependents, plan.Dependent{Ref: plan.Ref{Kind: fmt.Sprint("Kind", i), Name: fmt.Sprint("n", i)}})
	}
	for last, o := range map[string]plan.Object{
		"line199":   updateOf("a", plan.Change{Path: "data.a", Op: plan.OpAdd, After: numbered("line%d\n", 200)}),
		"word999":   updateOf("a", plan.Change{Path: "data.a", Op: plan.OpRemove, Before: numbered("word%d,", 1000)}),
		"B999":      updateOf("a", plan.Change{Path: "caBundle", Op: plan.OpChange, Before: numbered("A%d", 1000), After: numbered("B%d", 1000)}),
		"Kind99 n9": deletion,
	} {
		p := &plan.Plan{Objects: []plan.Object{o}}
		if got := draw(t, Text, p, Options{}); strings.Contains(got, last) || !strings.Contains(got, "--full") {
			t.Errorf("want a marked fold before %s:\n%s", last, got)
		}
		if got := draw(t, Text, p, Options{Full: true}); !strings.Contains(got, last) || strings.Contains(got, "…") {
			t.Errorf("want everything up to %s:\n%s", last, got)
		}
	}
}

func TestManyScatteredEditsStayApart(t *testing.T) {
	before, after := numbered("same%[1]d\nold%[1]d\n", 500), numbered("same%[1]d\nnew%[1]d\n", 500)
	p := &plan.Plan{Objects: []plan.Object{updateOf("a", plan.Change{Path: "data.a", Op: plan.OpChange, Before: before, After: after})}}
	got := draw(t, Text, p, Options{})
	if strings.Count(got, "- old") != 500 || strings.Count(got, "+ new") != 500 || strings.Contains(got, "- same") {
		t.Errorf("want 500 lines replaced and no other:\n%s", got)
	}
}

func TestReorderReadsTheSameBeforeEncoding(t *testing.T) {
	text := func(before, after any) string {
		o := updateOf("a", plan.Change{Path: "env", Op: plan.OpReorder, Before: before, After: after})
		return draw(t, Text, &plan.Plan{Objects: []plan.Object{o}}, Options{})
	}
	typed, decoded := text([]string{"name=a", "name=b"}, []string{"name=b", "name=a"}), text([]any{"name=a", "name=b"}, []any{"name=b", "name=a"})
	if typed != decoded {
		t.Errorf("got:\n%swant:\n%s", typed, decoded)
	}
}

func TestDifferentValuesLookDifferent(t *testing.T) {
	values := []any{
		nil, "null", "", " ", true, "true", "yes", int64(1), "1", 1.5, "1.5", "a", "a ", "a\n", `a\n`, `"a"`, "'a'", "a\u200b",
		"\x1b", `\x1b`, []any{}, "[]", map[string]any{}, "{}", []any{"a, b"}, []any{"a", "b"}, map[string]any{"a": "b"}, "{a: b}",
	}
	seen := map[string]any{}
	for _, v := range values {
		text := Safe(inline(v))
		if other, taken := seen[text]; taken {
			t.Errorf("%#v and %#v both read %s", v, other, text)
		}
		seen[text] = v
	}
}

func TestMarkdownFits(t *testing.T) {
	failure := plan.Object{Ref: plan.Ref{Kind: "Job", Name: "refused"}, Problems: []plan.Problem{{Severity: plan.Error, Message: "The reason."}}}
	deletion := plan.Object{Ref: plan.Ref{Kind: "Secret", Name: "doomed"}, Action: plan.Delete}
	small := updateOf("small", plan.Change{Path: "data.a", Op: plan.OpAdd, After: "noticed"})
	repeat := func(n int, object func(name string) plan.Object) (objects []plan.Object) {
		for i := range n {
			objects = append(objects, object(fmt.Sprint("object", i)))
		}
		return objects
	}
	rewrite := func(name, text string) plan.Object {
		return updateOf(name, plan.Change{Path: "data.a", Op: plan.OpChange, Before: name, After: text})
	}
	for name, c := range map[string]struct {
		bulk  []plan.Object
		keeps []string
	}{
		"long text": {[]plan.Object{rewrite("big", numbered("line %d\n", 30_000))}, []string{"noticed", "line 100\n"}},
		"long line": {[]plan.Object{rewrite("big", strings.Repeat("商", 100_000))}, []string{"noticed"}},
		"long name": {[]plan.Object{rewrite(strings.Repeat("<", 100_000), "a")}, []string{"noticed"}},
		"updates":   {repeat(3000, func(name string) plan.Object { return rewrite(name, "a") }), []string{"object0"}},
		"creates": {repeat(5000, func(name string) plan.Object {
			return plan.Object{Ref: plan.Ref{Kind: "Service", Name: name}, Action: plan.Create}
		}), []string{"noticed", "object0"}},
	} {
		got := draw(t, Markdown, &plan.Plan{Objects: append(c.bulk, small, failure, deletion)}, Options{})
		if len(got) >= 60_000 {
			t.Errorf("%s: %d bytes", name, len(got))
		}
		for _, want := range append(c.keeps, "The reason.", "Secret doomed", "Left out") {
			if !strings.Contains(got, want) {
				t.Errorf("%s: %q is missing", name, want)
			}
		}
	}

	errs := &plan.Plan{Objects: slices.Repeat([]plan.Object{failure}, 5000)}
	if got := draw(t, Markdown, errs, Options{}); len(got) >= 60_000 || !strings.Contains(got, "The reason.") || !strings.Contains(got, "5000 blocked") {
		t.Errorf("5000 errors take %d bytes:\n%.500s", len(got), got)
	}
}
