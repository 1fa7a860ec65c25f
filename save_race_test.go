package belay_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

func TestSaveFromManyStaleCopiesLosesNothing(t *testing.T) {
	const writers, changes = 20, 25
	widgets := testenv.InstallCRD(t, "Widget", `{"type": "object", "properties": {
		"sizes": {"type": "object", "additionalProperties": {"type": "integer"}},
		"pools": {"type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"],
			"items": {"type": "object", "required": ["name"], "properties": {"name": {"type": "string"}}}}}}`)
	s := editNew(t, widgets, "Widget", `{"spec": {"pools": [{"name": "first"}], "sizes": {"first": 1}}}`)
	stale := s.change()
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for change := range changes {
				e, name := stale, fmt.Sprintf("w%d-%d", writer, change)
				if change%2 == 0 {
					e.Text = strings.Replace(e.Text, "  pools:\n", "  pools:\n  - name: "+name+"\n", 1)
				} else {
					e.Text += "    " + name + ": 1\n"
				}
				if _, err := s.client.Save(t.Context(), e); err != nil {
					t.Errorf("%s: %v", name, err)
				}
			}
		})
	}
	group.Wait()
	stored := s.stored("spec")
	for i := range writers * changes {
		if name := fmt.Sprintf(`"w%d-%d"`, i/changes, i%changes); strings.Count(stored, name) != 1 {
			t.Errorf("%s is stored %d times", name, strings.Count(stored, name))
		}
	}
}

func TestSaveNeverWritesToAnotherObject(t *testing.T) {
	for _, recreate := range []bool{false, true} {
		for _, lastMoment := range []bool{false, true} {
			s := editConfigMap(t, `{"data": {"mode": "slow"}}`)
			e := s.change("slow", "mine")
			replace := sync.OnceFunc(func() {
				if s.delete(); recreate {
					s.create(`{"data": {"mode": "slow"}}`)
				}
			})
			if !lastMoment {
				replace()
			}
			s.through(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				replace()
				return next.RoundTrip(r)
			})
			editProblem(t, e, s.save(e, plan.Failed), plan.CodeNotFound)
			if recreate {
				s.expect(`{"mode":"slow"}`, "data")
			} else if _, err := s.client.Open(t.Context(), "cm", "", "one", belay.OpenOptions{}); err == nil {
				t.Error("the object is back")
			}
		}
	}
}

func TestSaveAfterALostAnswer(t *testing.T) {
	for _, c := range []struct {
		name      string
		arrives   bool
		meanwhile string
		want      plan.State
		data      string
	}{
		{"the write happened", true, `{}`, plan.Done, `{"a":"1","b":"2"}`},
		{"and then another", true, `{"data": {"c": "3"}}`, plan.Done, `{"a":"1","b":"2","c":"3"}`},
		{"and was undone", true, `{"data": {"b": null, "c": "3"}}`, plan.Unknown, `{"a":"1","c":"3"}`},
		{"the write never arrived", false, `{}`, plan.Failed, `{"a":"1"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := editConfigMap(t, `{"data": {"a": "1"}}`)
			e := s.change("\ndata:\n", "\ndata:\n  b: \"2\"\n")
			s.through(func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if c.arrives {
					response, err := next.RoundTrip(r)
					if err != nil || response.StatusCode != http.StatusOK {
						return response, err
					}
					response.Body.Close()
					s.patch(c.meanwhile)
				}
				return nil, io.ErrUnexpectedEOF
			})
			s.save(e, c.want)
			s.expect(c.data, "data")
		})
	}
}
