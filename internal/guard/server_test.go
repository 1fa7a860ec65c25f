package guard

import (
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/belay-k8s/belay/internal/testenv"
)

func TestHealthMetricsAndLog(t *testing.T) {
	c, g := guarded(t)
	ns := c.namespace()
	pod := c.pod(ns.GetName(), "web")
	check(t, pod.protect())
	wantError(t, c.evict(pod), "is protected")
	wantError(t, pod.delete(metav1.DryRunAll), "is protected")

	for _, path := range []string{"/healthz", "/readyz"} {
		if body := g.get(t, path); body != "ok\n" {
			t.Errorf("%s: %q", path, body)
		}
	}
	metrics := g.get(t, "/metrics")
	for _, line := range []string{
		`belay_guard_reviews_total{action="evict",outcome="denied"} 1`,
		`belay_guard_reviews_total{action="evict",outcome="unchecked"} 0`,
		`belay_guard_review_duration_seconds_count{action="evict"} 1`,
		"\nbelay_guard_certificate_expiry_timestamp_seconds ",
	} {
		if !strings.Contains(metrics, line) {
			t.Errorf("the metrics lack %q", line)
		}
	}
	record := g.log.find(t, "namespace", ns.GetName())
	for key, want := range map[string]any{"action": "delete", "outcome": "denied", "kind": "Pod", "name": "web", "dryRun": true} {
		if record[key] != want {
			t.Errorf("logged %s: %v, want %v", key, record[key], want)
		}
	}
}

func TestCertificateReload(t *testing.T) {
	g := startGuard(t, testenv.Config(t))
	g.get(t, "/healthz")

	client := trusting(writeCertificate(t, g.certDir))
	eventually(t, "the new certificate is served", func() bool {
		response, err := client.Get(g.url() + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
}

func TestMissingCertificate(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	dir := t.TempDir()
	err = Serve(t.Context(), listener, Options{Cluster: testenv.Config(t), CertDir: dir, Log: slog.New(slog.DiscardHandler)})
	wantError(t, err, dir, "tls.crt and tls.key")
}

func TestBadReviewsAreDenied(t *testing.T) {
	g := startGuard(t, testenv.Config(t))
	review := func(rest string) string {
		return `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"operation": "DELETE"` + rest + `}}`
	}
	for _, test := range []struct {
		name, body string
		code       int32
	}{
		{"a sound one, for contrast", review(`, "oldObject": {"metadata": {"name": "a"}}`), http.StatusOK},
		{"too large", review(`, "oldObject": {"data": "` + strings.Repeat("x", 7<<20) + `"}`), http.StatusRequestEntityTooLarge},
		{"cut short", `{"request": `, http.StatusBadRequest},
		{"no oldObject", review(""), http.StatusForbidden},
		{"unreadable labels", review(`, "oldObject": {"metadata": {"labels": 1}}`), http.StatusForbidden},
	} {
		t.Run(test.name, func(t *testing.T) {
			response, err := trusting(g.ca).Post(g.url()+"/any/path", "application/json", strings.NewReader(test.body))
			check(t, err)
			defer response.Body.Close()
			var answer admissionv1.AdmissionReview
			check(t, json.NewDecoder(response.Body).Decode(&answer))
			if got := answer.Response; got.Result.Code != test.code || got.Allowed != (test.code == http.StatusOK) {
				t.Errorf("allowed: %t, with %v; want code %d", got.Allowed, got.Result, test.code)
			}
		})
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestShutdownFinishesAReviewInProgress(t *testing.T) {
	c := newCluster(t)
	pod := c.pod(c.namespace().GetName(), "web")
	check(t, pod.protect())
	lookingUp, proceed := make(chan struct{}), make(chan struct{})
	config := c.asGuard()
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			close(lookingUp)
			<-proceed
			return next.RoundTrip(r)
		})
	})
	g := startGuard(t, config)
	c.register(g)

	evicted, stopped := make(chan error, 1), make(chan error, 1)
	go func() { evicted <- c.evict(pod) }()
	<-lookingUp
	go func() { stopped <- g.stop() }()
	eventually(t, "the port closes", func() bool {
		connection, err := net.Dial("tcp", g.address)
		return err != nil || connection.Close() != nil
	})
	close(proceed)

	wantError(t, <-evicted, "is protected")
	check(t, <-stopped)
}
