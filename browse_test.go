package belay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

func TestKindsAndListFindANewKind(t *testing.T) {
	s := editConfigMap(t, `{}`)
	s.change() // the client now remembers kinds
	widgets := testenv.InstallCRD(t, "Widget", `{"type": "object"}`)
	name := widgets.GroupResource().String()
	if names, _, err := s.client.List(t.Context(), name, "", ""); err != nil || len(names) > 0 {
		t.Errorf("got %q, %v", names, err)
	}
	kinds, err := s.client.Kinds(t.Context())
	s.must(err)
	if want := (belay.Kind{Name: name, APIVersion: widgets.GroupVersion().String(), Kind: "Widget", Namespaced: true}); !slices.Contains(kinds, want) {
		t.Errorf("no %v in %v", want, kinds)
	}
}

func TestListPages(t *testing.T) {
	s := editSecret(t, `{}`)
	want := []string{"one"}
	for i := range 500 {
		var u unstructured.Unstructured
		u.SetGroupVersionKind(s.resource.GroupVersion().WithKind(s.kind))
		u.SetName(fmt.Sprintf("s%03d", i))
		_, err := s.api.Create(t.Context(), &u, metav1.CreateOptions{})
		s.must(err)
		want = append(want, u.GetName())
	}
	first, next, err := s.client.List(t.Context(), "secret", "", "")
	s.must(err)
	rest, end, err := s.client.List(t.Context(), "secret", "", next)
	s.must(err)
	if !slices.Equal(append(first, rest...), want) || end != "" {
		t.Errorf("got %d and %d names, and then %q", len(first), len(rest), end)
	}
}

func TestBlameNamesEachLinesOwner(t *testing.T) {
	s := editDeployment(t)
	s.patch(`{"spec": {"replicas": 3}}`, "scale")
	s.patch(`{"status": {"readyReplicas": 1, "replicas": 1}}`, "status")
	s.save(s.change("- b", "- c"), plan.Done)
	unrecorded := editConfigMap(t, `{"data": {"script": "a\nb\n"}}`)
	unrecorded.patch(`{"metadata": {"managedFields": [{}]}}`)

	got := map[string]string{}
	for _, subject := range []*editSubject{s, unrecorded} {
		lines, err := subject.client.Blame(t.Context(), subject.kind, "", "one", belay.OpenOptions{})
		s.must(err)
		for _, line := range lines {
			owners := "unowned: " + fmt.Sprint(line.Unowned)
			for _, o := range line.Owners {
				owners = o.Manager + "/" + o.Subresource
			}
			got[strings.TrimSpace(line.Text)] = owners
		}
	}
	for line, want := range map[string]string{
		"name: one": "unowned: false", "spec:": "unowned: false", "image: app:1": "creator/", "- name: app": "creator/",
		"- a": "belay-edit/", "replicas: 3": "other/scale", "readyReplicas: 1": "other/status", "b": "unowned: true",
	} {
		if got[line] != want {
			t.Errorf("%q has %q, want %q", line, got[line], want)
		}
	}
}
