package sandbox_test

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/belay-k8s/belay/internal/testenv"
)

// review is what a DELETE webhook was shown.
type review struct {
	*admissionv1.AdmissionRequest
	old *unstructured.Unstructured
}

// bench is one kind in a namespace of its own, with a webhook that records each DELETE.
type bench struct {
	*testing.T
	dynamic.ResourceInterface
	kind schema.GroupVersionKind

	mu      sync.Mutex
	reviews []review
	verdict func(review) error
}

func (b *bench) judge(request *admissionv1.AdmissionRequest) error {
	seen := review{request, &unstructured.Unstructured{}}
	if err := seen.old.UnmarshalJSON(request.OldObject.Raw); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reviews = append(b.reviews, seen)
	if b.verdict == nil {
		return nil
	}
	return b.verdict(seen)
}

func (b *bench) seen() []review {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.reviews)
}

func (b *bench) create(name string, finalizers ...string) *unstructured.Unstructured {
	b.Helper()
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(b.kind)
	object.SetName(name)
	object.SetLabels(map[string]string{"colour": "blue"})
	object.SetFinalizers(finalizers)
	stored, err := b.Create(b.Context(), object, metav1.CreateOptions{})
	must(b, err)
	return stored
}

func (b *bench) exists(name string) bool {
	b.Helper()
	_, err := b.Get(b.Context(), name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		must(b, err)
	}
	return err == nil
}

// wantReviewed checks that the webhook was shown exactly these stored objects, and returns the reviews by name.
func (b *bench) wantReviewed(stored ...*unstructured.Unstructured) []review {
	b.Helper()
	reviews := b.seen()
	slices.SortStableFunc(reviews, func(x, y review) int { return strings.Compare(x.old.GetName(), y.old.GetName()) })
	if len(reviews) != len(stored) {
		b.Fatalf("%d reviews, want %d", len(reviews), len(stored))
	}
	for i, seen := range reviews {
		wantEqual(b, stored[i].Object, seen.old.Object)
		if len(seen.Object.Raw) != 0 {
			b.Errorf("a DELETE review has an object: %s", seen.Object.Raw)
		}
	}
	return reviews
}

var deleteScenarios = map[string]func(*bench){
	"plain delete": func(b *bench) {
		stored := b.create("a")
		must(b, b.Delete(b.Context(), "a", metav1.DeleteOptions{}))
		b.wantReviewed(stored)
		wantEqual(b, false, b.exists("a"))
	},
	"dry run": func(b *bench) {
		stored := b.create("a")
		must(b, b.Delete(b.Context(), "a", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}))
		wantEqual(b, true, *b.wantReviewed(stored)[0].DryRun)
		wantEqual(b, true, b.exists("a"))
	},
	"collection": func(b *bench) {
		first, second := b.create("a"), b.create("b")
		must(b, b.DeleteCollection(b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
		for _, seen := range b.wantReviewed(first, second) {
			wantEqual(b, "", seen.Name)
		}
		wantEqual(b, false, b.exists("a") || b.exists("b"))
	},
	"finalizer": func(b *bench) {
		stored := b.create("a", "example.com/hold")
		must(b, b.Delete(b.Context(), "a", metav1.DeleteOptions{}))
		b.wantReviewed(stored)
		wantEqual(b, true, b.exists("a"))

		_, err := b.Patch(b.Context(), "a", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
		must(b, err)
		wantEqual(b, false, b.exists("a"))
		b.wantReviewed(stored)
	},
	"changed during the review": func(b *bench) {
		stored := b.create("a")
		var changed *unstructured.Unstructured
		b.mu.Lock()
		b.verdict = func(seen review) (err error) {
			if seen.old.GetLabels()["colour"] == "red" {
				return errors.New("red ones stay")
			}
			changed, err = b.Patch(b.Context(), "a", types.MergePatchType, []byte(`{"metadata":{"labels":{"colour":"red"}}}`), metav1.PatchOptions{})
			return err
		}
		b.mu.Unlock()
		wantError(b, b.Delete(b.Context(), "a", metav1.DeleteOptions{}), "red ones stay")
		wantEqual(b, 2, len(b.seen()))
		b.wantReviewed(stored, changed)
		wantEqual(b, true, b.exists("a"))
	},
}

func TestDeleteAdmissionSeesTheStoredObject(t *testing.T) {
	widgets := testenv.InstallCRD(t, "Widget", `{"type": "object"}`)
	for kind, resource := range map[string]schema.GroupVersionResource{"ConfigMap": configMaps, "Widget": widgets} {
		for name, scenario := range deleteScenarios {
			t.Run(kind+"/"+name, func(t *testing.T) {
				t.Parallel()
				namespace := testenv.Namespace(t)
				b := &bench{
					T:                 t,
					ResourceInterface: testenv.Dynamic(t).Resource(resource).Namespace(namespace),
					kind:              resource.GroupVersion().WithKind(kind),
				}
				testenv.Validating(t, namespace, resource.Resource, []string{"DELETE"}, b.judge)
				scenario(b)
			})
		}
	}
}
