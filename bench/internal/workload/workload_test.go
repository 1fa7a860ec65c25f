package workload

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestAReleaseChangesFivePercentOfEachKind(t *testing.T) {
	dir := t.TempDir()
	before, after := Workload{"shop", 160, 0}, Workload{"shop", 160, 1}
	for _, w := range []Workload{before, after} {
		if err := w.Write(dir); err != nil {
			t.Fatal(err)
		}
	}
	old, changed := before.Markers(), map[string]int{}
	for name, marker := range after.Markers() {
		text, err := os.ReadFile(filepath.Join(dir, name+".yaml"))
		if got := Marker.FindAllString(string(text), -1); err != nil || !slices.Equal(got, []string{marker}) {
			t.Errorf("%s holds %v, want %s; error %v", name, got, marker, err)
		}
		if marker != old[name] {
			kind, _, _ := strings.Cut(name, "-")
			changed[kind]++
		}
	}
	want := map[string]int{"deployment": 2, "service": 2, "configmap": 2, "serviceaccount": 2}
	if len(old) != 160 || !maps.Equal(changed, want) {
		t.Errorf("of %d objects, %v changed; want %v of 160", len(old), changed, want)
	}
}
