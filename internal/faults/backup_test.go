package faults

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

func TestABackupRestoresServicesAndJobs(t *testing.T) {
	f := newFixture(t)
	job := `"spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "app", "image": "app:1"}]}}}`
	applied := []object.Object{
		build("v1", "Service", f.ns, "pinned", `"spec": {"type": "NodePort", "ports": [{"name": "a", "port": 80, "nodePort": 30077}, {"name": "b", "port": 81}]}`),
		build("batch/v1", "Job", f.ns, "applied", "%s", job),
	}
	created := []object.Object{
		build("v1", "Service", f.ns, "headless", `"spec": {"clusterIP": "None"}`),
		build("batch/v1", "Job", f.ns, "created", "%s", job),
	}
	f.carryOut(f.plan(belay.PlanOptions{}, applied...))
	for _, o := range created {
		f.create(t, o)
	}
	old := f.live(applied[0])
	report := f.carryOut(f.planDelete(belay.Deletion{}, "service/pinned", "service/headless", "job/applied", "job/created"))

	// What the server had allocated goes to someone else.
	f.create(t, build("v1", "Service", f.ns, "squatter", `"spec": {"type": "NodePort", "clusterIP": %q, "ports": [{"port": 80, "nodePort": %d}]}`,
		object.Get[string](old, "spec", "clusterIP"), object.Get[int64](object.Get[[]any](old, "spec", "ports")[1], "nodePort")))
	f.restore(report.Backup)
	for _, o := range append(applied, created...) {
		if live := f.live(o); !contains(live, o) {
			t.Errorf("%s came back as %s", object.RefOf(o), object.JSON(live))
		}
	}
}

func TestABackupRestoresDependents(t *testing.T) {
	f := newFixture(t)
	web := f.create(t, workload("Deployment", f.ns, "web", "a", ""))
	replicas := f.create(t, ownedBy(workload("ReplicaSet", f.ns, "web-1", "a", ""), web))
	near, far := f.create(t, ownedBy(f.configMap("near"), web)), f.create(t, ownedBy(f.configMap("far"), replicas))
	report := f.carryOut(f.planDelete(belay.Deletion{}, "deployment/web"))
	f.awaitGone(near)
	f.awaitGone(far)

	f.restore(report.Backup)
	f.expectPresent(true, web, near, far)
	f.expectPresent(false, replicas)
	for _, o := range []object.Object{near, far} {
		if owners := object.Get[[]any](f.live(o), "metadata", "ownerReferences"); owners != nil {
			t.Errorf("%s would be collected again, as it belongs to %v", object.RefOf(o), owners)
		}
	}
}

func TestABackupRestoresANamespace(t *testing.T) {
	f := newFixture(t)
	contents := []object.Object{f.configMap("one"), build("v1", "Secret", f.ns, "key", `"data": {"key": "c2VjcmV0"}`)}
	for _, o := range contents {
		f.create(t, o)
	}
	f.expectProblem(f.planDelete(belay.Deletion{}, "namespace/"+f.ns), plan.CodeNotEmpty, "Secret "+f.ns+"/key")
	report := f.carryOut(f.planDelete(belay.Deletion{DeleteContents: true}, "namespace/"+f.ns))
	f.expectPresent(false, contents...)
	f.restore(report.Backup)
	for _, o := range contents {
		if !contains(f.live(o), o) {
			t.Errorf("%s did not come back", object.RefOf(o))
		}
	}
}

func TestAFailedCreateAfterAReplaceNamesTheOldObject(t *testing.T) {
	for name, noBackup := range map[string]bool{"with a backup": false, "without": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			old := workload("Deployment", f.ns, "web", "a", "")
			f.carryOut(f.plan(belay.PlanOptions{}, old))
			proposal := f.plan(belay.PlanOptions{Replace: true}, workload("Deployment", f.ns, "web", "b", ""))
			f.intercept(func(r *http.Request) *http.Response {
				if isWrite(r) {
					return refusal(http.StatusForbidden, "exceeded quota")
				}
				return nil
			})
			f.options.NoBackup = noBackup
			_, file, _ := strings.Cut(f.stops(proposal, plan.Failed, "was deleted").Results[0].Message, "The old object is in ")
			f.intercept(nil)
			if f.restore(strings.TrimSuffix(file, ".")); !contains(f.live(old), old) {
				t.Error("the old object did not come back")
			}
		})
	}
}

func TestNothingGoesWithoutItsBackup(t *testing.T) {
	f := newFixture(t)
	one := f.create(t, f.configMap("one"))
	f.options.BackupDir = filepath.Join(f.options.BackupDir, "file")
	must(t, os.WriteFile(f.options.BackupDir, nil, 0o600))
	if _, err := f.belay.Apply(t.Context(), f.planDelete(belay.Deletion{}, "configmap/one"), f.options); err == nil || !strings.Contains(err.Error(), "--no-backup") {
		t.Errorf("the error is %v", err)
	}
	f.expectPresent(true, one)
}
