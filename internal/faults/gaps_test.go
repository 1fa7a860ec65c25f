package faults

import (
	"net/http"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

func (f *fixture) limitTo(resources ...string) {
	f.as(testenv.User(f, f.ns, rbacv1.PolicyRule{APIGroups: []string{"", "apps"}, Resources: resources, Verbs: []string{"get", "list", "create", "patch", "delete"}}))
}

func TestAnIdentityLimitedToOneNamespace(t *testing.T) {
	f := newFixture(t)
	f.limitTo("configmaps", "secrets", "deployments")
	web := func(app, spec string) object.Object { return workload("Deployment", f.ns, "web", app, spec) }
	one, two := f.configMap("one"), f.configMap("two")
	f.carryOut(f.plan(shop, one, two, web("a", "")))
	f.carryOut(f.plan(shop, one, web("a", `"strategy": {"type": "Recreate"},`)))
	f.expectPresent(false, two)
	f.carryOut(f.plan(belay.PlanOptions{Prune: "shop", Replace: true}, one, web("b", "")))

	proposal := f.planDelete(belay.Deletion{}, "configmap/one", "deployment/web")
	p := proposal.Plan
	if count(p.Problems, plan.CodeUnchecked, "no right to list") != 1 || len(p.Objects[0].Problems)+len(p.Objects[1].Problems) > 0 {
		t.Errorf("want the kinds that were not listed told once: %s", object.JSON(p))
	}
	f.carryOut(proposal)
	f.expectPresent(false, one, web("b", ""))
}

func TestTheAdministratorOfANamespaceSeesItsContents(t *testing.T) {
	f := newFixture(t)
	f.limitTo("configmaps", "namespaces")
	f.create(t, f.configMap("one"))
	proposal := f.planDelete(belay.Deletion{}, "namespace/"+f.ns)
	f.expectProblem(proposal, plan.CodeNotEmpty, "ConfigMap "+f.ns+"/one")
	f.expectProblem(proposal, plan.CodeUnchecked, "no right to list")
}

func TestAKindThatCannotBeListed(t *testing.T) {
	f := newFixture(t)
	widgets := testenv.InstallCRD(t, "Widget", `{"type": "object"}`)
	f.create(t, f.configMap("one"))
	fail := func(message string) {
		f.intercept(func(r *http.Request) *http.Response {
			if strings.HasSuffix(r.URL.Path, "/widgets") {
				return refusal(http.StatusInternalServerError, message)
			}
			return nil
		})
	}
	fail("etcdserver: leader changed")
	f.expectProblem(f.planDelete(belay.Deletion{}, "configmap/one"), plan.CodeUnavailable, "widgets")

	fail("conversion webhook for Widget failed")
	f.carryOut(f.planDelete(belay.Deletion{}, "configmap/one"))
	crd := "crd/" + widgets.GroupResource().String()
	f.expectProblem(f.planDelete(belay.Deletion{}, crd), plan.CodeNotEmpty, "cannot be listed")
	f.carryOut(f.planDelete(belay.Deletion{DeleteContents: true}, crd))
}

// A broken group holds every Namespace, so this test runs alone.
func TestANamespaceHeldByABrokenGroup(t *testing.T) {
	f := fixtureAlone(t)
	// The service does not exist, so nothing is ever dialled.
	service := f.create(t, build("apiregistration.k8s.io/v1", "APIService", "", "v1.broken.example.com",
		`"spec": {"group": "broken.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1,
		"insecureSkipTLSVerify": true, "service": {"namespace": %q, "name": "absent"}}`, f.ns))
	defer f.call(http.MethodDelete, pathOf(service), nil)
	f.create(t, f.configMap("one"))
	var proposal *belay.Proposal
	eventually(t, func() bool {
		proposal = f.planDelete(belay.Deletion{}, "namespace/"+f.ns, "configmap/one")
		return count(proposal.Plan.Objects[0].Problems, plan.CodeUnchecked, "broken.example.com/v1") == 1
	})
	if p := proposal.Plan; len(p.Problems)+len(p.Objects[1].Problems) > 0 {
		t.Errorf("want the warning on the Namespace alone: %s", object.JSON(p))
	}
	f.options.Timeout = time.Millisecond
	f.stops(proposal, plan.Pending, "finalizer kubernetes")
	eventually(t, func() bool {
		return strings.Contains(object.JSON(f.get(t, "/api/v1/namespaces/"+f.ns)["status"]), "broken.example.com")
	})
	f.stops(f.planDelete(belay.Deletion{}, "namespace/"+f.ns), plan.Pending, "broken.example.com/v1")
}
