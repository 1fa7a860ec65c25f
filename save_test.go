package belay_test

import (
	"encoding/json"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/testenv"
	"github.com/belay-k8s/belay/plan"
)

func TestSaveKeepsWhatOthersDid(t *testing.T) {
	s := editConfigMap(t, `{"metadata": {"annotations": {"`+object.LastApplied+`": "{}"}}, "data": {"kept": "1", "retired": "2"}}`)
	opened := s.change("  name: one\n", "  name: one\n  labels: {hello: world}\n  annotations: {mine: here}\n")
	s.patch(`{"metadata": {"annotations": {"foo": "bar"}}, "data": {"retired": null}}`)

	var e belay.Edit
	s.must(json.Unmarshal([]byte(object.JSON(opened)), &e))
	s.save(e, plan.Done)
	s.expect(`{"foo":"bar","`+object.LastApplied+`":"{}","mine":"here"}`, "metadata", "annotations")
	s.expect(`{"hello":"world"}`, "metadata", "labels")
	s.expect(`{"kept":"1"}`, "data")
}

func TestSaveResolvesOnlyTheValueThatWasSeen(t *testing.T) {
	s := editConfigMap(t, `{"data": {"mode": "slow", "size": "1"}}`)
	e := s.change("mode: slow", "mode: mine", `size: "1"`, `size: "2"`)
	s.patch(`{"data": {"mode": "theirs"}}`)
	got := s.save(e, plan.Failed).Conflicts
	if want := (belay.Conflict{ID: got[0].ID, Path: "data.mode", Line: 7, Base: "slow", Mine: "mine", Theirs: "theirs", Writer: "other"}); len(got) != 1 || got[0] != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}

	e.Resolutions = map[string]belay.Side{got[0].ID: belay.Mine}
	s.patch(`{"data": {"mode": "newer"}}`)
	again := s.save(e, plan.Failed).Conflicts[0]
	s.expect(`{"mode":"newer","size":"1"}`, "data")

	e.Resolutions[again.ID] = belay.Theirs
	s.save(e, plan.Done)
	s.expect(`{"mode":"newer","size":"2"}`, "data")
	e.Resolutions[again.ID] = belay.Mine
	s.save(e, plan.Done)
	s.expect(`{"mode":"mine","size":"2"}`, "data")
}

func TestPreviewExplainsAndWritesNothing(t *testing.T) {
	s := editDeployment(t)
	e := s.change("image: app:1", "image: app:2", "  revisionHistoryLimit: 10\n", "")
	s.patch(`{"status": {"replicas": 2}}`, "status")
	version := s.stored("metadata", "resourceVersion")
	result, err := s.client.Preview(t.Context(), e)
	s.must(err)
	s.expect(version, "metadata", "resourceVersion")

	o := result.Plan.Objects[0]
	want := `[{"path":"spec.template.spec.containers[name=app].image","op":"change","before":"app:1","after":"app:2","cause":"manifest","owner":"creator"}]`
	if got := object.JSON(o.Changes); got != want || !o.RestartsPods || o.CheckedBy != plan.ByCluster || result.State != plan.NotStarted {
		t.Errorf("got %s", object.JSON(result))
	}
	if p, _ := editProblem(t, e, result, plan.CodeRetained); p.Path != "spec.revisionHistoryLimit" {
		t.Errorf("got %+v", p)
	}
	if saved := s.save(e, plan.Done); object.JSON(saved.Plan) != object.JSON(result.Plan) {
		t.Errorf("the save differs from its preview: %s", object.JSON(saved.Plan))
	}
	s.expect("2", "status", "replicas")
}

func TestPreviewShowsWhatAdmissionDoes(t *testing.T) {
	s := editConfigMap(t, `{"data": {"mode": "slow"}}`)
	testenv.Mutating(t, s.namespace, "configmaps", []string{"UPDATE"}, func(_ *admissionv1.AdmissionRequest, o map[string]any) {
		o["data"] = map[string]any{"mode": "FAST", "stamp": "yes"}
	})
	e := s.change("mode: slow", "mode: fast\n  extra: gone")
	result, err := s.client.Preview(t.Context(), e)
	s.must(err)
	if changes := result.Plan.Objects[0].Changes; len(changes) != 2 || changes[0].After != "FAST" || changes[1].Cause != plan.CauseServer {
		t.Errorf("got %+v", changes)
	}
	for code, want := range map[plan.Code]string{plan.CodeRewritten: "mode: fast", plan.CodeDropped: "extra: gone"} {
		if _, line := editProblem(t, e, result, code); line != want {
			t.Errorf("%s points at %q", code, line)
		}
	}
}

func TestSaveNeedsOnlyGetAndPatch(t *testing.T) {
	s := editConfigMap(t, `{"data": {"mode": "slow"}}`)
	as := func(verbs ...string) {
		var err error
		rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: verbs}
		s.client, err = belay.NewClient(testenv.User(t, s.namespace, rule), belay.Options{Namespace: s.namespace})
		s.must(err)
	}
	as("get")
	e := s.change("slow", "fast")
	editProblem(t, e, s.save(e, plan.Failed), plan.CodeDenied)
	as("get", "patch")
	s.save(e, plan.Done)
}

func TestSavePointsAtTheLineOfAFault(t *testing.T) {
	s := editDeployment(t)
	version := s.stored("metadata", "resourceVersion")
	for _, c := range []struct {
		old, new string
		code     plan.Code
	}{
		{"replicas: 1", "replicas: -1", plan.CodeInvalid},
		{"replicas: 1", "replicsa: 1", plan.CodeInvalid},
		{"imagePullPolicy: IfNotPresent", "imagePullPolicy: Sometimes", plan.CodeInvalid},
		{"name: one", "name: two", plan.CodeImmutable},
		{"namespace: " + s.namespace, "namespace: default", plan.CodeImmutable},
		{"kind: Deployment", "kind: DaemonSet", plan.CodeImmutable},
		{"apiVersion: apps/v1", "apiVersion: apps/v2", plan.CodeImmutable},
	} {
		e := s.change(c.old, c.new)
		if p, line := editProblem(t, e, s.save(e, plan.Failed), c.code); line != c.new {
			t.Errorf("%q points at %q, want %q", p.Message, line, c.new)
		}
	}
	e := s.change("replicas: 1", "replicas: 2")
	e.Text += "---\n" + e.Text
	s.save(e, plan.Failed)
	for _, e.Text = range []string{"", "# only this\n", s.change().Text + "# and this\n"} {
		s.save(e, plan.Unchanged)
	}
	s.expect(version, "metadata", "resourceVersion")
}

func TestSaveLeavesUntouchedValuesExact(t *testing.T) {
	const odd = `["a \n b\r\n", " lead", "trail ", "yes", "010", "1e3", "", "~", "\u0085\u2028\ufeff\u0000", "x\n\n", {"<<": {"on": null}},
		9223372036854775807, -9007199254740993, 0.1, 1e-7, 1e21, 12345678901234567890, null, {}, [], [[null]]]`
	widgets := testenv.InstallCRD(t, "Widget", `{"type": "object", "x-kubernetes-preserve-unknown-fields": true}`)
	s := editNew(t, widgets, "Widget", `{"spec": {"apart": `+odd+`, "list": ["old", `+odd+`]}}`)
	want := strings.Replace(s.stored("spec"), `"old"`, `"new"`, 1)
	e := s.change("- old", "- new")
	e.Text = strings.ReplaceAll(e.Text, "\n", "\r\n")
	if problems := s.save(e, plan.Done).Plan.Objects[0].Problems; len(problems) > 0 {
		t.Errorf("got %+v", problems)
	}
	s.expect(want, "spec")
}

func TestSaveFinishesADeletion(t *testing.T) {
	s := editConfigMap(t, `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	s.delete()
	s.save(s.change("  finalizers:\n  - example.com/hold\n", ""), plan.Done)
	if _, err := s.api.Get(t.Context(), "one", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want the object gone", err)
	}
	if _, err := s.client.Open(t.Context(), "cm", "", "one", belay.OpenOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("Open gave %v", err)
	}
}

func TestSaveEditsASecretAsText(t *testing.T) {
	s := editSecret(t, `{"data": {"binary": "AP8=", "password": "aHVudGVyMg=="}}`)
	e := s.open(belay.OpenOptions{ShowSecrets: true}, "password: hunter2", "password: swordfish", "binary: AP8=", "binary: AP8=")
	s.patch(`{"stringData": {"password": "opensesame"}}`)
	editNoSecrets(t, s.save(e, plan.Failed))

	e.ShowSecrets = true
	c := s.save(e, plan.Failed).Conflicts[0]
	if c.Base != "hunter2" || c.Mine != "swordfish" || c.Theirs != "opensesame" {
		t.Errorf("got %+v", c)
	}
	e.Resolutions = map[string]belay.Side{c.ID: belay.Mine}
	editNoSecrets(t, s.save(e, plan.Done))
	s.expect(`{"binary":"AP8=","password":"c3dvcmRmaXNo"}`, "data")

	for _, fault := range []string{"password: [swordfish", "password: *swordfish", "password: {swordfish}", "password:swordfish"} {
		editNoSecrets(t, s.save(s.open(belay.OpenOptions{ShowSecrets: true}, "password: swordfish", fault), plan.Failed))
	}
}

func TestSaveEditsASecretWithItsValuesHidden(t *testing.T) {
	s := editSecret(t, `{"metadata": {"annotations": {"`+object.LastApplied+`": "{\"stringData\": {\"a\": \"hunter2\"}}"}},
		"stringData": {"a": "hunter2", "b": "hunter2", "c": "hunter2"}}`)
	editNoSecrets(t, s.change())
	e, rival := s.change("a: (hidden)", "a: x"), s.change("b: (hidden)", "b: x")
	s.patch(`{"stringData": {"b": "opensesame"}}`)
	s.save(e, plan.Done)
	if result := s.save(rival, plan.Failed); result.Conflicts[0].Path != "data.b" {
		t.Errorf("got %+v", result.Conflicts)
	}
	s.save(s.change("c: (hidden)", "renamed: (hidden)"), plan.Failed)
	s.expect(`{"a":"eA==","b":"b3BlbnNlc2FtZQ==","c":"aHVudGVyMg=="}`, "data")

	lines, err := s.client.Blame(t.Context(), "secret", "", "one", belay.OpenOptions{})
	s.must(err)
	editNoSecrets(t, lines)
}

func TestPreviewQuotesNoPartOfARewrittenSecret(t *testing.T) {
	s := editSecret(t, `{"stringData": {"a": "x"}}`)
	testenv.Mutating(t, s.namespace, "secrets", []string{"UPDATE"}, func(_ *admissionv1.AdmissionRequest, o map[string]any) {
		o["data"] = map[string]any{"a": "eQ=="}
	})
	e := s.change("(hidden)", strings.Repeat("swordfish", 30))
	result, err := s.client.Preview(t.Context(), e)
	s.must(err)
	editProblem(t, e, result, plan.CodeRewritten)
	editNoSecrets(t, result)
}

func editNoSecrets(t *testing.T, v any) {
	t.Helper()
	for _, value := range []string{"hunter2", "aHVudGVyMg", "swordfish", "c3dvcmRmaXNo", "opensesame", "b3BlbnNlc2FtZQ"} {
		if strings.Contains(object.JSON(v), value) {
			t.Errorf("%s shows in %s", value, object.JSON(v))
		}
	}
}
