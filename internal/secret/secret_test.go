package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

func holding(values ...string) object.Object {
	data := object.Object{}
	for i, v := range values {
		data[fmt.Sprint("key", i)] = base64.StdEncoding.EncodeToString([]byte(v))
	}
	return object.Object{"data": data}
}

func TestScrub(t *testing.T) {
	recorded := object.Object{"metadata": object.Object{"annotations": object.Object{object.LastApplied: `{"stringData": {"a": "swordfish"}}`}}}
	for _, c := range []struct {
		name          string
		secret        object.Object
		message, want string
	}{
		{"plain and encoded", holding("swordfish"), "xswordfishx c3dvcmRmaXNo", "x(hidden)x (hidden)"},
		{"the longer first", holding("swordfish", "swordfish pie"), "swordfish pie", "(hidden)"},
		{"trimmed", holding("swordfish\n"), "swordfish!", "(hidden)!"},
		{"one line", holding("first line\nsecond line"), "bad: second line", "bad: (hidden)"},
		{"short, as a word only", holding("a"), `data.a has a a, "a"`, `data.a has (hidden) (hidden), "(hidden)"`},
		{"a part of the mask", holding("swordfish", "hidden"), "swordfish", "(hidden)"},
		{"empty", holding(""), "as it was []", "as it was []"},
		{"only in kubectl's record", recorded, "swordfish c3dvcmRmaXNo", "(hidden) (hidden)"},
	} {
		if got := Scrub(c.message, c.secret); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestNoSpellingSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		odd := rapid.StringOf(rapid.RuneFrom([]rune("a <&\"\\\n\t\x00é\u2028")))
		value := odd.Draw(t, "before") + "swordfish" + odd.Draw(t, "after") + rapid.SampledFrom([]string{"", "\xff"}).Draw(t, "binary")
		asJSON, _ := json.Marshal(value)
		encoded, _ := json.Marshal([]byte(value))
		message := fmt.Sprintf("<%s> <%q> <%s> <%s> <%v>", value, value, asJSON, encoded, []byte(value))
		if got := Scrub(message, holding(value)); got != `<(hidden)> <"(hidden)"> <"(hidden)"> <"(hidden)"> <(hidden)>` {
			t.Fatalf("%q becomes %q", message, got)
		}
	})
}

func TestMaskObject(t *testing.T) {
	before, after := holding("unchanged", "old swordfish"), holding("unchanged", "new swordfish", "added swordfish")
	before["metadata"] = object.Object{"annotations": object.Object{object.LastApplied: "swordfish", "copy": `{"data": "swordfish"}`, "note": "open"}}
	o := plan.Object{
		Ref: plan.Ref{APIVersion: "v1", Kind: "Secret"}, Before: before, After: after,
		Changes: []plan.Change{
			{Path: "data.key1", Before: "old swordfish", After: "new swordfish"}, {Path: "data", After: after["data"]},
			{Path: "metadata", Before: before["metadata"]}, {Path: "[unreadable", After: "swordfish"},
		},
		Problems: []plan.Problem{{Message: "old swordfish, then live swordfish"}},
	}
	original := object.JSON(o)
	masked := MaskObject(o, holding("live swordfish"))
	if text := object.JSON(masked); strings.Contains(text, "swordfish") || !strings.Contains(text, `"note":"open"`) {
		t.Errorf("got %s", text)
	}
	if want := (object.Object{"key0": Hidden, "key1": New, "key2": Hidden}); !object.Equal(masked.After["data"], want) || masked.Changes[0].Before != Old {
		t.Errorf("got %v and %v", masked.After, masked.Changes[0])
	}
	if object.JSON(o) != original {
		t.Error("the plan that will be applied is masked too")
	}
	if o.APIVersion = "example.com/v1"; !object.Equal(MaskObject(o).After, after) {
		t.Error("another group's Secret is masked")
	}
}
