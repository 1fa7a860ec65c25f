package fieldpath

import (
	"fmt"
	"strings"
	"testing"
)

func mustParse(t *testing.T, text string) Path {
	t.Helper()
	p, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestNotation(t *testing.T) {
	key := func(name string, v any) Path { return Of("l").Child(Key(map[string]any{name: v})) }
	for text, path := range map[string]Path{
		`spec.replicas`:              Of("spec", "replicas"),
		`labels["example.com/a"].b`:  Of("labels", "example.com/a", "b"),
		`[""]["*"].0`:                Of("", "*", "0"),
		`l[0]`:                       Of("l").Child(Index(0)),
		`l[*].a`:                     Of("l").Child(Element{}).Field("a"),
		`l[=example.com/hold]`:       Of("l").Child(Value("example.com/hold")),
		`l[port=53,protocol=UDP]`:    Of("l").Child(Key(map[string]any{"protocol": "UDP", "port": int64(53)})),
		`l[a="53"]`:                  key("a", "53"),
		`l[a="true"]`:                key("a", "true"),
		`l[a=true]`:                  key("a", true),
		`l[a=null]`:                  key("a", nil),
		`l[a=-1.5]`:                  key("a", -1.5),
		`l[a=9007199254740993]`:      key("a", int64(9007199254740993)),
		`l["a b"="x,y]\n"]`:          key("a b", "x,y]\n"),
		`l[mountPath=/var/lib/data]`: key("mountPath", "/var/lib/data"),
	} {
		if got := path.String(); got != text {
			t.Errorf("got %s, want %s", got, text)
		}
		if got := mustParse(t, text); !got.Equal(path) {
			t.Errorf("%s reads back as %s", text, got)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", ".", "a.", "a..b", "a[", "a[]", "a[0", "a]", `a["b]`, "a[b=]", "a[b=1,c]", "a[0]b"} {
		if p, err := Parse(text); err == nil || !strings.Contains(err.Error(), "write it like") {
			t.Errorf("%q gives %s, %v", text, p, err)
		}
	}
}

func TestParseList(t *testing.T) {
	paths, err := ParseList(" .a.b, l[x=1,y=2]\n\tm[\"], \"],")
	if got := fmt.Sprint(paths); err != nil || got != `[a.b l[x=1,y=2] m["], "]]` {
		t.Errorf("got %s, %v", got, err)
	}
	if _, err := ParseList("a, b["); err == nil {
		t.Error("an open bracket is taken")
	}
}

func TestRelations(t *testing.T) {
	for _, test := range []struct {
		p, q             string
		within, overlaps bool
	}{
		{"a.b", "a", true, true},
		{"a", "a.b", false, true},
		{"a", "a", true, true},
		{"ab", "a", false, false},
		{"l[k=1].a", "l[k=1]", true, true},
		{"l[k=1]", `l[k="1"]`, false, false},
		{"l[0]", "l[*]", false, false},
		{"l[*]", "l[0]", false, false},
	} {
		p, q := mustParse(t, test.p), mustParse(t, test.q)
		if p.Within(q) != test.within || p.WithinAny([]Path{Of("z"), q}) != test.within || p.Overlaps(q) != test.overlaps {
			t.Errorf("%+v does not hold", test)
		}
	}
}

func TestChildrenShareNothing(t *testing.T) {
	parent := Of("a", "b").Parent()
	if x, y := parent.Field("x"), parent.Field("y"); x.String() != "a.x" || y.String() != "a.y" {
		t.Errorf("got %s and %s", x, y)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`a["b.c"][0][*][k=1,"l m"=x][=1.5e3].d`)
	f.Fuzz(func(t *testing.T, text string) {
		paths, _ := ParseList(text)
		if p, err := Parse(text); err == nil {
			paths = append(paths, p)
		}
		for _, p := range paths {
			if again := mustParse(t, p.String()); !again.Equal(p) {
				t.Fatalf("%q prints as %s, which reads as %s", text, p, again)
			}
		}
	})
}

func FuzzString(f *testing.F) {
	f.Add("a.b", "1e3", int64(7))
	f.Fuzz(func(t *testing.T, name, text string, number int64) {
		p := Path{Field(name), Key(map[string]any{name: text, name + "2": number}), Value(text), Field(text)}
		if again := mustParse(t, p.String()); !again.Equal(p) {
			t.Fatalf("%s reads as %s", p, again)
		}
		if list, err := ParseList(p.String() + "," + p.String()); err != nil || len(list) != 2 || !list[1].Equal(p) {
			t.Fatalf("%s in a list reads as %s, %v", p, list, err)
		}
	})
}
