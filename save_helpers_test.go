package belay_test

import (
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/dynamic"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

// editSubject is one object, named "one", in a namespace of its own.
type editSubject struct {
	t               *testing.T
	client          *belay.Client
	api             dynamic.ResourceInterface
	resource        schema.GroupVersionResource
	kind, namespace string
}

func editNew(t *testing.T, resource schema.GroupVersionResource, kind, fields string) *editSubject {
	t.Helper()
	s := &editSubject{t: t, resource: resource, kind: kind, namespace: testenv.Namespace(t)}
	s.api = testenv.Dynamic(t).Resource(resource).Namespace(s.namespace)
	s.through(func(r *http.Request, next http.RoundTripper) (*http.Response, error) { return next.RoundTrip(r) })
	s.create(fields)
	return s
}

func editConfigMap(t *testing.T, fields string) *editSubject {
	t.Helper()
	return editNew(t, schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, "ConfigMap", fields)
}

func editSecret(t *testing.T, fields string) *editSubject {
	t.Helper()
	return editNew(t, schema.GroupVersionResource{Version: "v1", Resource: "secrets"}, "Secret", fields)
}

func editDeployment(t *testing.T) *editSubject {
	t.Helper()
	return editNew(t, schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}, "Deployment",
		`{"spec": {"selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": {"labels": {"app": "web"}},
		"spec": {"containers": [{"name": "app", "image": "app:1", "args": ["a", "b"]}]}}}}`)
}

type editTransport func(*http.Request) (*http.Response, error)

func (f editTransport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// through gives the subject a client whose writes pass through a function.
func (s *editSubject) through(write func(*http.Request, http.RoundTripper) (*http.Response, error)) {
	config := testenv.Config(s.t)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return editTransport(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodGet {
				return next.RoundTrip(r)
			}
			return write(r, next)
		})
	})
	var err error
	s.client, err = belay.NewClient(config, belay.Options{Namespace: s.namespace})
	s.must(err)
}

func (s *editSubject) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *editSubject) create(fields string) {
	s.t.Helper()
	var u unstructured.Unstructured
	s.must(json.Unmarshal([]byte(fields), &u.Object))
	u.SetGroupVersionKind(s.resource.GroupVersion().WithKind(s.kind))
	u.SetName("one")
	_, err := s.api.Create(s.t.Context(), &u, metav1.CreateOptions{FieldManager: "creator"})
	s.must(err)
}

func (s *editSubject) patch(patch string, subresources ...string) {
	s.t.Helper()
	_, err := s.api.Patch(s.t.Context(), "one", types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: "other"}, subresources...)
	s.must(err)
}

func (s *editSubject) delete() {
	s.t.Helper()
	s.must(s.api.Delete(s.t.Context(), "one", metav1.DeleteOptions{}))
}

// stored returns a value of the live object as JSON.
func (s *editSubject) stored(fields ...string) string {
	s.t.Helper()
	u, err := s.api.Get(s.t.Context(), "one", metav1.GetOptions{})
	s.must(err)
	return object.JSON(object.Get[any](u.Object, fields...))
}

func (s *editSubject) expect(want string, fields ...string) {
	s.t.Helper()
	if got := s.stored(fields...); got != want {
		s.t.Errorf("%s is %s, want %s", strings.Join(fields, "."), got, want)
	}
}

// open opens the object, and replaces each old text by the new one that follows it.
func (s *editSubject) open(options belay.OpenOptions, oldNew ...string) belay.Edit {
	s.t.Helper()
	e, err := s.client.Open(s.t.Context(), s.resource.GroupResource().String(), "", "one", options)
	s.must(err)
	for i := 0; i < len(oldNew); i += 2 {
		if !strings.Contains(e.Text, oldNew[i]) {
			s.t.Fatalf("no %q in\n%s", oldNew[i], e.Text)
		}
		e.Text = strings.Replace(e.Text, oldNew[i], oldNew[i+1], 1)
	}
	return e
}

func (s *editSubject) change(oldNew ...string) belay.Edit {
	s.t.Helper()
	return s.open(belay.OpenOptions{}, oldNew...)
}

func (s *editSubject) save(e belay.Edit, want plan.State) belay.EditResult {
	s.t.Helper()
	result, err := s.client.Save(s.t.Context(), e)
	if result.State != want || (err == nil) != (want == plan.Done || want == plan.Unchanged) {
		s.t.Fatalf("state %s with error %v, want %s", result.State, err, want)
	}
	return result
}

// editProblem returns the first problem with a code, and the line of the text that it points at.
func editProblem(t *testing.T, e belay.Edit, result belay.EditResult, code plan.Code) (problem plan.Problem, line string) {
	t.Helper()
	for _, p := range result.Plan.Objects[0].Problems {
		if p.Code == code && p.Source != nil {
			return p, strings.TrimSpace(strings.Split(e.Text, "\n")[p.Source.Line-1])
		} else if p.Code == code {
			return p, ""
		}
	}
	t.Fatalf("no problem %q in %s", code, object.JSON(result))
	return plan.Problem{}, ""
}
