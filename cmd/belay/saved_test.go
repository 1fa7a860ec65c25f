package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/belay-k8s/belay/internal/saved"
)

// A field that was renamed or dropped would be passed over in silence, and its plan applied without it.
func TestSavedPlansOfFormat1OpenWhole(t *testing.T) {
	for _, name := range []string{"saved-v1.plan", "saved-v1-part.plan"} {
		path := filepath.Join("testdata", name)
		opened, err := saved.Read(path)
		if err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var file struct{ Body any }
		var kept any
		if err := errors.Join(json.Unmarshal(data, &file), json.Unmarshal([]byte(asJSON(opened)), &kept)); err != nil {
			t.Fatal(err)
		}
		if difference := cmp.Diff(file.Body, kept); difference != "" {
			t.Errorf("%s (-stored +opened):\n%s", name, difference)
		}
	}
}
