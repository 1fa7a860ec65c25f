//go:build unix

package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belay-k8s/belay/internal/cli"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

// patient is the request time-out of a run in which nothing is meant to time out.
const patient = time.Minute

// run is one seed: a scenario, the faults that may hit it, and the proxy that injects them.
type run struct {
	t    *testing.T
	seed uint64
	site *site
	scenario
	name, namespace, dir string
	faults               []fault
	enabled              map[fault]bool
	requestTimeout       time.Duration

	// container is the uid of the Namespace that the command deletes, if any.
	container, ownerUID string
	dependent           object.Object

	started chan struct{}
	process *os.Process

	mutex   sync.Mutex
	seen    map[string]int
	bursts  map[string]*burst
	meddled int
	// struck is true once a signal or a restart was drawn, and lasting once a fault may have outlasted the retries.
	struck, lasting bool
	// doubted holds the paths of the writes that got no clear answer.
	doubted map[string]bool

	ledger
	tally
	history struct {
		sync.Mutex
		strings.Builder
	}
}

func newRun(t *testing.T, seed uint64, s *site, namespace string) *run {
	r := &run{
		t: t, seed: seed, site: s, name: scenarios[seed%uint64(len(scenarios))], namespace: namespace, dir: t.TempDir(),
		enabled: map[fault]bool{}, requestTimeout: patient, started: make(chan struct{}), tally: newTally(),
		seen: map[string]int{}, bursts: map[string]*burst{}, doubted: map[string]bool{},
		ledger: ledger{written: map[string]bool{}, created: map[string]bool{}, deleted: map[string]int{}, deletedAt: map[string]string{}, removed: map[string]bool{}},
	}
	if r.ownsNamespace() {
		r.namespace = fmt.Sprint("seed-", seed)
	}
	r.scenario = newScenario(r.name, r.namespace)
	random := rand.New(rand.NewPCG(seed, 0))
	for range 1 + random.IntN(3) {
		r.faults = append(r.faults, drawn[random.IntN(len(drawn))])
	}
	if restarts(seed) {
		r.faults = []fault{restart}
	}
	for _, f := range r.faults {
		if r.enabled[f] = true; f == stallBefore || f == stallAfter || f == stallLate {
			r.requestTimeout = time.Second
		}
	}
	return r
}

func (r *run) ownsNamespace() bool { return r.name == "install" || r.name == "namespace" }

func (r *run) logf(format string, args ...any) {
	r.history.Lock()
	defer r.history.Unlock()
	fmt.Fprintf(&r.history, "  "+format+"\n", args...)
}

func (r *run) play() {
	defer r.cleanUp()
	r.setUp()
	e := r.throughProxy()
	defer func() {
		if r.t.Failed() || os.Getenv(oneSeed) != "" {
			r.t.Logf("%s=%d: %s under %q\n%sstatus %d, results %s\n%s", oneSeed, r.seed, r.name, r.faults, r.history.String(), e.status, object.JSON(e.Results), e.stderr)
		}
	}()
	r.endings[fmt.Sprint("status ", e.status)]++
	r.endings[r.name]++
	r.checkEnding(e)
	r.checkReport(e)
	r.checkFacts(e)
	r.checkSet()
	r.checkConvergence()
}

func (r *run) setUp() {
	a := r.site.api()
	must(r.t, os.WriteFile(filepath.Join(r.dir, "after.json"), list(r.after...), 0o600))
	if len(r.before) == 0 {
		return
	}
	file := filepath.Join(r.dir, "before.json")
	must(r.t, os.WriteFile(file, list(r.before...), 0o600))
	args := append([]string{"apply", "--yes", "-f", file}, r.connection(r.site.kubeconfig())...)
	if slices.Contains(r.args, "--prune") {
		args = append(args, setArgs...)
	}
	if e := r.inProcess(args); e.status != 0 {
		r.t.Fatalf("setting up: %s%s", e.stdout, e.stderr)
	}
	for _, o := range r.before {
		live := a.get(r.t, pathOf(o))
		r.facts = append(r.facts, fact{of: live, holder: r.container})
		if o["kind"] == "Namespace" {
			r.container = object.UID(live)
		}
		if object.Name(o) == r.owner {
			r.ownerUID, r.dependent = object.UID(live), a.create(r.t, ownedBy(configMap(r.namespace, "dependent"), live))
			r.facts = append(r.facts, fact{of: r.dependent, holder: r.ownerUID})
		}
	}
	if !r.ownsNamespace() {
		r.facts = append(r.facts, fact{of: a.create(r.t, configMap(r.namespace, "bystander"))})
	}
}

// cleanUp leaves the namespace empty for the next run. Deleting it would cost more than the run.
func (r *run) cleanUp() {
	a := r.site.api()
	if r.ownsNamespace() {
		a.call(http.MethodDelete, "/api/v1/namespaces/"+r.namespace, nil)
		return
	}
	collections := []string{collection("v1", "ConfigMap", r.namespace), collection("v1", "Secret", r.namespace)}
	for _, o := range slices.Concat(r.before, r.after) {
		if at := filepath.Dir(pathOf(o)); !slices.Contains(collections, at) {
			collections = append(collections, at)
		}
	}
	for _, at := range collections {
		a.do(r.t, http.MethodDelete, at, object.Object{"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background"})
	}
}

func (r *run) connection(kubeconfig string) []string {
	return []string{"--kubeconfig", kubeconfig, "-n", r.namespace, "--cache-dir", r.site.cache}
}

func (r *run) commandLine(kubeconfig, backups string) []string {
	args := slices.Concat(r.args, r.connection(kubeconfig))
	if r.args[0] == "apply" {
		args = append(args, "-f", filepath.Join(r.dir, "after.json"))
	}
	if r.args[0] != "edit" {
		args = append(args, "--yes", "-o", "json", "--timeout", "90s", "--backup-dir", filepath.Join(r.dir, backups))
	}
	return args
}

// ending is what a command left its user with. The status is -1 after a fatal signal.
type ending struct {
	status         int
	stdout, stderr string
	plan.Plan
	plan.Report
}

// throughProxy runs the command as a process of its own, and returns once nothing that it sent is under way.
func (r *run) throughProxy() ending {
	const bound = 5 * time.Minute
	proxy := httptest.NewServer(r)
	defer proxy.Close()
	kubeconfig := filepath.Join(r.dir, "kubeconfig")
	must(r.t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Config", "current-context": "proxy",
		"clusters": [{"name": "proxy", "cluster": {"server": %q}}], "contexts": [{"name": "proxy", "context": {"cluster": "proxy"}}]}`, proxy.URL), 0o600))
	self, err := os.Executable()
	must(r.t, err)
	ctx, cancel := context.WithTimeout(context.Background(), bound)
	defer cancel()
	cmd := exec.CommandContext(ctx, self, append(r.commandLine(kubeconfig, "backups"), "--request-timeout", r.requestTimeout.String())...)
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	cmd.Env = append(os.Environ(), asCommand+"=1", "TMPDIR="+r.dir, "GOGC=off", `KUBE_EDITOR=sed -i.bak "s/rev: old/rev: new/"`)
	must(r.t, cmd.Start())
	r.process = cmd.Process
	close(r.started)
	if _ = cmd.Wait(); ctx.Err() != nil {
		r.t.Errorf("it was still running after %s", bound)
	}
	e := ending{status: cmd.ProcessState.ExitCode(), stdout: stdout.String(), stderr: stderr.String()}
	if e.status != -1 && e.stdout != "" && r.args[0] != "edit" {
		must(r.t, json.Unmarshal([]byte(e.stdout), &e))
	}
	return e
}

// inProcess runs a command that meets no fault, which saves starting a process.
func (*run) inProcess(args []string) ending {
	var stdout, stderr strings.Builder
	status := cli.Main(append([]string{"belay"}, args...), strings.NewReader(""), &stdout, &stderr)
	return ending{status: status, stdout: stdout.String(), stderr: stderr.String()}
}
