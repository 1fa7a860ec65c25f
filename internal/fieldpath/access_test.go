package fieldpath

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/json"
)

const sample = `{"a": {"b": null}, "set": ["x", "y"], "ports": [{"port": 53, "name": "tcp"}, {"port": 53, "protocol": "UDP", "name": "udp"}]}`

func decoded(t *testing.T, text string) (object map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestGet(t *testing.T) {
	root := decoded(t, sample)
	for path, want := range map[string]any{
		"a.b": nil, "set[1]": "y", "set[=x]": "x",
		"ports[port=53,protocol=UDP].name": "udp", "ports[port=53,protocol=TCP].name": "tcp",
	} {
		if got, ok := mustParse(t, path).Get(root); !ok || got != want {
			t.Errorf("%s: got %v, %v", path, got, ok)
		}
	}
	for _, path := range []string{"z", "a.b.c", "a[0]", "set.x", "set[2]", "set[=z]", "set[*]", "ports[port=54]", "ports[other=1]"} {
		if mustParse(t, path).In(root) {
			t.Errorf("%s is found", path)
		}
	}
}

func TestWithAndWithout(t *testing.T) {
	const before = `{"a": {"b": 1}, "l": [{"k": "x"}]}`
	for _, test := range []struct{ path, with, without string }{
		{"a.b", `{"a": {"b": "new"}, "l": [{"k": "x"}]}`, `{"a": {}, "l": [{"k": "x"}]}`},
		{"c.d", `{"a": {"b": 1}, "c": {"d": "new"}, "l": [{"k": "x"}]}`, before},
		{"l[k=x].v", `{"a": {"b": 1}, "l": [{"k": "x", "v": "new"}]}`, before},
		{"l[k=y].v", `{"a": {"b": 1}, "l": [{"k": "x"}, {"k": "y", "v": "new"}]}`, before},
		{"l[0]", `{"a": {"b": 1}, "l": ["new"]}`, `{"a": {"b": 1}, "l": []}`},
	} {
		root, p := decoded(t, before), mustParse(t, test.path)
		diff := cmp.Diff(decoded(t, test.with), p.With(root, "new")) + cmp.Diff(decoded(t, test.without), p.Without(root))
		if diff += cmp.Diff(decoded(t, before), root); diff != "" {
			t.Errorf("%s: %s", test.path, diff)
		}
	}
}

func TestExpand(t *testing.T) {
	for path, want := range map[string]string{
		"ports[*].name": "[ports[0].name ports[1].name]", "ports[*].protocol": "[ports[1].protocol]",
		"a.b": "[a.b]", "a[*]": "[]", "z": "[]",
	} {
		if got := fmt.Sprint(mustParse(t, path).Expand(decoded(t, sample))); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
