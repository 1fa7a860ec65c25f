package faults

import (
	"net/http"
	"strings"
	"testing"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

// The test server has no controller that gives a new namespace its default account, so these tests stand in for it.
func TestAnAccountThatAppearsInANewNamespace(t *testing.T) {
	for title, c := range map[string]struct {
		name, theirs string
		taken        bool
	}{
		"the bare default is added to":  {"default", "", true},
		"a value in it is not replaced": {"default", `"automountServiceAccountToken": true`, false},
		"another name stops the run":    {"other", "", false},
	} {
		t.Run(title, func(t *testing.T) {
			f := newFixture(t)
			namespace := f.ns + "-new"
			ours := build("v1", "ServiceAccount", namespace, c.name, `"automountServiceAccountToken": false`)
			proposal, made := f.plan(belay.PlanOptions{}, build("v1", "Namespace", "", namespace, ""), ours), false
			f.intercept(func(r *http.Request) *http.Response {
				if !made && strings.Contains(r.URL.Path, "/serviceaccounts/") {
					status, _ := f.call(http.MethodPost, collection("v1", "ServiceAccount", namespace), build("v1", "ServiceAccount", namespace, c.name, c.theirs))
					made = status == http.StatusCreated
				}
				return nil
			})
			if c.taken {
				f.carryOut(proposal)
			} else {
				f.stops(proposal, plan.Failed, "created by someone else")
			}
			if live := f.live(ours); !made || (live["automountServiceAccountToken"] == false) != c.taken {
				t.Errorf("made first: %t, and the account is %s", made, object.JSON(live))
			}
		})
	}
}
