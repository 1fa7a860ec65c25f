package faults

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/manifest"
	"github.com/belay-k8s/belay/plan"
)

// fixture is a client in a namespace of its own, whose requests a test can watch and answer.
type fixture struct {
	*testing.T
	api
	ns      string
	belay   *belay.Client
	options belay.ApplyOptions

	mutex sync.Mutex
	hook  func(*http.Request) *http.Response
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	return fixtureAlone(t)
}

func fixtureAlone(t *testing.T) *fixture {
	f := &fixture{T: t, api: newAPI(t, testenv.Config(t)), ns: testenv.Namespace(t)}
	f.options = belay.ApplyOptions{BackupDir: t.TempDir(), Timeout: 2 * time.Minute}
	return f.as(testenv.Config(t))
}

func (f *fixture) as(config *rest.Config) *fixture {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return hooked{f, next} })
	var err error
	f.belay, err = belay.NewClient(config, belay.Options{Namespace: f.ns})
	must(f, err)
	return f
}

// intercept shows each request to hook, one at a time. Unless that answers it, the server does.
func (f *fixture) intercept(hook func(*http.Request) *http.Response) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.hook = hook
}

type hooked struct {
	*fixture
	next http.RoundTripper
}

func (h hooked) RoundTrip(r *http.Request) (response *http.Response, err error) {
	if h.mutex.Lock(); h.hook != nil {
		response = h.hook(r)
	}
	if h.mutex.Unlock(); response != nil {
		return response, nil
	}
	return h.next.RoundTrip(r)
}

func isWrite(r *http.Request) bool {
	return r.Method == http.MethodPatch && !r.URL.Query().Has("dryRun")
}

func (f *fixture) plan(options belay.PlanOptions, objects ...object.Object) *belay.Proposal {
	f.Helper()
	proposal, err := f.belay.Plan(f.Context(), parse(objects...), options)
	must(f, err)
	return proposal
}

func (f *fixture) planDelete(d belay.Deletion, names ...string) *belay.Proposal {
	f.Helper()
	d.Names = names
	proposal, err := f.belay.PlanDelete(f.Context(), d)
	must(f, err)
	return proposal
}

// carryOut wants the proposal to succeed.
func (f *fixture) carryOut(proposal *belay.Proposal) *plan.Report {
	f.Helper()
	report, err := f.belay.Apply(f.Context(), proposal, f.options)
	if err != nil {
		f.Fatalf("%v\n%s\n%s", err, object.JSON(report), object.JSON(proposal.Plan))
	}
	return report
}

// stops wants the proposal to end in an error, with an object in this state whose message has these words.
func (f *fixture) stops(proposal *belay.Proposal, state plan.State, words string) *plan.Report {
	f.Helper()
	report, err := f.belay.Apply(f.Context(), proposal, f.options)
	if err == nil || report == nil || !slices.ContainsFunc(report.Results, func(r plan.Result) bool { return r.State == state && strings.Contains(r.Message, words) }) {
		f.Fatalf("want %s with %q, got %v: %s", state, words, err, object.JSON(report))
	}
	return report
}

func (f *fixture) restore(backup string) {
	f.Helper()
	text, err := os.ReadFile(backup)
	must(f, err)
	proposal, err := f.belay.Plan(f.Context(), manifest.Parse(backup, text), belay.PlanOptions{})
	must(f, err)
	f.carryOut(proposal)
}

// expectProblem wants a problem with this code and these words, on any object.
func (f *fixture) expectProblem(proposal *belay.Proposal, code plan.Code, words string) {
	f.Helper()
	if !slices.ContainsFunc(proposal.Plan.Objects, func(o plan.Object) bool { return count(o.Problems, code, words) > 0 }) {
		f.Fatalf("no problem %s with %q in %s", code, words, object.JSON(proposal.Plan))
	}
}

func count(problems []plan.Problem, code plan.Code, words string) int {
	return len(slices.DeleteFunc(slices.Clone(problems), func(p plan.Problem) bool { return p.Code != code || !strings.Contains(p.Message, words) }))
}

func (f *fixture) configMap(name string) object.Object { return configMap(f.ns, name) }

func (f *fixture) live(o object.Object) object.Object { return f.get(f, pathOf(o)) }

func (f *fixture) patch(o, patch object.Object) { f.do(f, http.MethodPatch, pathOf(o), patch) }

func (f *fixture) expectPresent(present bool, objects ...object.Object) {
	f.Helper()
	for _, o := range objects {
		if live := f.live(o); (live != nil) != present || object.Terminating(live) {
			f.Errorf("%s should be present: %t, and is %s", object.RefOf(o), present, object.JSON(live))
		}
	}
}

func (f *fixture) awaitGone(o object.Object) {
	f.Helper()
	eventually(f, func() bool { return f.live(o) == nil })
}

func parse(objects ...object.Object) *manifest.Set {
	return manifest.Parse("input.json", list(objects...))
}
