package proof

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"pgregory.net/rapid"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

// injection is a webhook's addition. Each has the word "injected" in it, which no manifest has.
type injection struct {
	path, value string
	// first puts an item at the head of the list at path, which moves all the file's items.
	first bool
}

var injections = map[string][]injection{
	"Deployment": {
		{path: "metadata.labels.injected", value: "injected"},
		{path: "spec.template.metadata.annotations.injected", value: "injected"},
		{path: "spec.template.spec.containers", value: "{name: injected, image: proxy}", first: true},
		{path: "spec.template.spec.containers[name=app].env[name=injected]", value: "{name: injected, value: a}"},
		{path: "spec.template.spec.containers[name=app].ports", value: "{name: injected, containerPort: 9}", first: true},
		{path: "spec.template.spec.containers[name=app].args", value: "injected", first: true},
		{path: "spec.template.spec.tolerations", value: "{key: injected, operator: Exists}", first: true},
		{path: "spec.template.spec.nodeSelector.injected", value: "injected"},
	},
	"Blob": {
		{path: "metadata.labels.injected", value: "injected"},
		{path: "spec.settings.injected", value: "injected"},
		{path: "spec.named", value: "{name: injected}", first: true},
		{path: "spec.plain", value: "{a: 1, b: injected}", first: true},
	},
}

func blobs(t *testing.T) family {
	version := testenv.InstallCRD(t, "Blob", `{"type": "object", "x-kubernetes-preserve-unknown-fields": true}`).GroupVersion()
	return family{
		kind:     "Blob",
		template: "{apiVersion: " + version.String() + ", kind: Blob, " + metadata + ",\n spec: {$settings $named $plain}}",
		knobs: metadataKnobs.and(knobs{
			"settings": optional("settings", "{a: 1}", "{a: 2, b: {c: 1}}", "{b: {d: [1]}}", "{}"),
			"named":    optional("named", "[$names]"),
			"names":    some(0, "{name: a, $v}", "{name: b}", "{name: c, v: 1}"),
			"plain":    optional("plain", "[$items]"),
			"items":    some(0, "{a: 1, $v}", "{a: 1, b: 2}", "{b: 2, c: 3}", "7"),
			"v":        optional("v", "1", "2"),
		}),
	}
}

// inject makes the additions that the object's name asks for, by letter, and that it does not have yet.
// It lets a write of ownership alone pass, such as follows a create with a repeated key.
func (w world) inject(request *admissionv1.AdmissionRequest, o map[string]any) {
	if object.Equal(object.Content(w.parse(string(request.OldObject.Raw)), true), object.Content(o, true)) {
		return
	}
	_, letters, _ := strings.Cut(object.Name(o), "-")
	mutated := o
	for i, in := range injections[o["kind"].(string)] {
		if !strings.ContainsRune(letters, rune('a'+i)) {
			continue
		}
		at, v := path(in.path), w.parse("v: " + in.value)["v"]
		now, _ := at.Get(mutated)
		switch {
		case isInjected(now):
		case in.first:
			mutated = at.With(mutated, append([]any{v}, object.Get[[]any](now)...))
		default:
			mutated = at.With(mutated, v)
		}
	}
	o["metadata"], o["spec"] = mutated["metadata"], mutated["spec"]
}

func isInjected(v any) bool { return strings.Contains(object.JSON(v), "injected") }

// TestHidingTheServerHidesNothingOfTheFile replays on the old object only the changes that
// --hide server shows. All that the file changed must then be as it will be stored.
func TestHidingTheServerHidesNothingOfTheFile(t *testing.T) {
	for _, f := range []family{deployments(), blobs(t)} {
		t.Run(f.kind, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			testenv.Mutating(t, w.namespace, strings.ToLower(f.kind)+"s", []string{"UPDATE"}, w.inject)
			rapid.Check(t, func(t *rapid.T) { f.checkCauses(t, w.during(t)) })
		})
	}
}

func (f family) checkCauses(t *rapid.T, w world) {
	name := rand.String(8) + "-x"
	for i := range injections[f.kind] {
		if rapid.Bool().Draw(t, "injection") {
			name += string(rune('a' + i))
		}
	}
	files := f.history(t, name)
	for i, file := range files {
		t.Logf("manifest %d:\n%s", i, file)
		planned := w.apply(file, belay.PlanOptions{})
		if i == 0 || planned.Action == plan.None {
			continue
		}
		shown := slices.DeleteFunc(slices.Clone(planned.Changes), func(c plan.Change) bool { return c.Cause == plan.CauseServer })
		// Positions in a list without names count the hidden items too, so those stand as blanks.
		seen := replay(planned.Before, shown, planned.Changes)
		was, now := w.parse(files[i-1]), w.parse(file)
		if d := cmp.Diff(changedByFile(was, now, planned.After), changedByFile(was, now, seen)); d != "" {
			t.Fatalf("the changes that show (+) lack some of the file's (-):\n%s\n%s", d, summary(planned))
		}
		for _, c := range shown {
			if c.Op == plan.OpAdd && strings.Contains(c.Path, "injected") {
				t.Fatalf("the webhook's %s is put down to the file: %s", c.Path, summary(planned))
			}
		}
	}
}

// hidden stands for an item that a hidden change adds.
const hidden = "injected, hidden"

// replay carries out the shown changes. Of the others it only keeps the places of items added by position.
func replay(o object.Object, shown, all []plan.Change) object.Object {
	for _, c := range slices.Backward(shown) { // a removed item has its old position
		if at := path(c.Path); c.Op == plan.OpRemove && at[len(at)-1].Index != nil {
			o = at.Without(o)
		}
	}
	for _, c := range all {
		if at := path(c.Path); c.Op == plan.OpAdd && at[len(at)-1].Index != nil {
			list, _ := at.Parent().Get(o)
			items := slices.Clone(object.Get[[]any](list))
			o = at.Parent().With(o, slices.Insert(items, min(*at[len(at)-1].Index, len(items)), any(hidden)))
		}
	}
	for _, c := range shown {
		switch at := path(c.Path); {
		case c.Op == plan.OpAdd || c.Op == plan.OpChange:
			o = at.With(o, c.After)
		case c.Op == plan.OpRemove && at[len(at)-1].Index == nil:
			o = at.Without(o)
		}
	}
	return o
}

// changedByFile returns what an object holds wherever two manifests differ. It shares no code
// with the planner: list items go by their name or port, and otherwise by their place among the file's.
func changedByFile(was, now, o object.Object) map[string]any {
	before, after, held := leaves(was), leaves(now), leaves(o)
	changed := map[string]any{}
	for at, v := range after {
		if !object.Equal(v, before[at]) && !object.IsZero(v) {
			changed[at] = held[at]
		}
	}
	for at, v := range before {
		if _, stays := after[at]; !stays && !object.IsZero(v) {
			changed[at] = object.Equal(held[at], v)
		}
	}
	return changed
}

func leaves(o object.Object) map[string]any {
	all := map[string]any{}
	var visit func(at fieldpath.Path, v any)
	visit = func(at fieldpath.Path, v any) {
		switch v := v.(type) {
		case object.Object:
			for name, child := range v {
				visit(at.Field(name), child)
			}
		case []any:
			seen := map[string]int{}
			for _, item := range v {
				key := object.JSON([]any{object.Get[any](item, "name"), object.Get[any](item, "containerPort"), object.Get[string](item, "protocol") == "UDP"})
				if object.Get[string](item, "name") == "app" || !isInjected(item) {
					visit(at.Field(key).Child(fieldpath.Index(seen[key])), item)
					seen[key]++
				}
			}
		default:
			all[at.String()] = v
		}
	}
	visit(nil, o)
	return all
}
