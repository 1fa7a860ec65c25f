package ownership

import (
	"strconv"
	"testing"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/object"
)

func TestMerge(t *testing.T) {
	for _, c := range []struct {
		name, old, theirs, file, want string
		needsUpdate                   bool
	}{
		{"a dropped field goes", "size: 1, args: [a]", "", "size: 2", "size: 2", false},
		{"a shared field stays", "size: 1, args: [a]", "args: [a]", "size: 1", "size: 1, args: [a]", false},
		{"their item stays", "tags: [a]", "tags: [b]", "tags: [a, c]", "tags: [a, b, c]", false},
		{"an emptied struct is empty", "probe: {a: 1}", "", "probe: {}", "probe: {}", true},
		{"an emptied list is empty", "tags: [a]", "", "tags: []", "tags: []", true},
		{"a key twice", "tags: [a]", "tags: [b]", "tags: [a, c, a]", "tags: [a, c, a, b]", true},
		{"a key once again", "tags: [a, c, a]", "", "tags: [c, a]", "tags: [c, a]", true},
		{"one of two protocols goes", "ports: [{port: 1}, {port: 1, protocol: UDP}]", "", "ports: [{port: 1}]", "ports: [{port: 1, protocol: TCP}]", false},
	} {
		live := custom.applied(custom.applied(gadget(""), "belay", c.old), "other", c.theirs)
		merged := must(custom.Merge(object.Content(live, false), gadget(c.file), Of(live)))
		if !object.Equal(merged.Content, gadget(c.want)) || merged.NeedsUpdate != c.needsUpdate {
			t.Errorf("%s: got %s, needs an update: %t", c.name, object.JSON(merged.Content), merged.NeedsUpdate)
		}
	}
}

func TestOwnersAt(t *testing.T) {
	live := builtin.applied(gadget(""), "belay", "selector: {a: b}, args: [a], ports: [{port: 1}]")
	live = builtin.updated(live, "other", "probe: {a: 1}, ports: [{port: 2, name: b}]")
	for path, want := range map[string]string{
		"selector.a": "belay", "args[0]": "belay", "probe": "other", "ports[1].name": "other",
		"ports[port=1,protocol=TCP]": "belay", "ports[port=1,protocol=TCP].protocol": "", "size": "",
	} {
		got := ""
		for _, e := range Of(live).At(builtin.Kind.Root, live, at(path)) {
			got += e.Manager
		}
		if got != want {
			t.Errorf("%s is held by %q, want %q", path, got, want)
		}
	}
}

func TestUnowned(t *testing.T) {
	owners := Of(builtin.applied(gadget(""), "belay", "ports: [{port: 1}], limits: {a: b}"))
	content := gadget("metadata: {labels: {a: b}, finalizers: [a]}, ports: [{port: 1, protocol: TCP, name: a}], limits: {a: b, c: d}, probe: {a: 1}")
	if got := spelled(owners.Unowned(builtin.Kind.Root, content)); got != "limits.c metadata.labels.a ports[port=1,protocol=TCP].name probe" {
		t.Errorf("got %s", got)
	}
}

func TestWhatAnEmptyFileRemoves(t *testing.T) {
	theirs := builtin.updated(gadget(""), "old", "size: 1, probe: {a: 1}")
	scaled := Of(theirs)
	scaled[0].Subresource = "scale"
	clientSide := "metadata: {annotations: {" + object.LastApplied + ": " + strconv.Quote(`{"size": 1}`) + "}}, size: 1, probe: {a: 1}"
	for _, c := range []struct {
		name  string
		live  object.Object
		adopt []string
		claim []fieldpath.Path
		want  string
	}{
		{"nothing of another writer's", theirs, nil, nil, "size: 1, probe: {a: 1}"},
		{"nothing where no owner is recorded", gadget("size: 1"), nil, nil, "size: 1"},
		{"what is claimed", theirs, nil, []fieldpath.Path{at("probe")}, "size: 1"},
		{"what is adopted", theirs, []string{"old"}, nil, ""},
		{"nothing written through a subresource", recorded(theirs, scaled), []string{"old"}, nil, "size: 1, probe: {a: 1}"},
		{"belay's own plain update", builtin.updated(gadget(""), "belay", "size: 1"), nil, nil, ""},
		{"what kubectl recorded, and not its defaults", builtin.updated(gadget(""), clientSideManager, clientSide), nil, nil, "probe: {a: 1}"},
	} {
		content := object.Content(c.live, false)
		merged := must(builtin.Merge(content, gadget(""), builtin.Claim(builtin.Inherit(c.live, c.adopt), content, c.claim)))
		if !object.Equal(merged.Content, gadget(c.want)) {
			t.Errorf("%s: got %s", c.name, object.JSON(merged.Content))
		}
	}
}

func TestVestiges(t *testing.T) {
	live := custom.applied(gadget(""), "belay", "size: 1, tags: [], ports: [], args: []")
	if got := spelled(custom.Vestiges(live, live, gadget("ports: []"))); got != "tags" {
		t.Errorf("got %q", got)
	}
	live = custom.applied(live, "other", "size: 1")
	if got := spelled(custom.Vestiges(live, live, gadget(""))); got != "" {
		t.Errorf("%s could be the other applier's", got)
	}
}

func TestDamagedRecordIsNone(t *testing.T) {
	live := gadget(`metadata: {managedFields: [{manager: a, fieldsV1: {"f:size": {}}}, {manager: b, fieldsV1: {"k:{": {}}}]}`)
	if owners := Of(live); owners != nil {
		t.Errorf("got %v", owners)
	}
}
