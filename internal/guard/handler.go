package guard

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// handler serves everything on the guard's one port.
type handler struct {
	finder  *finder
	metrics *metrics
	log     *slog.Logger
}

func (h *handler) routes() http.Handler {
	// Readiness does not depend on the API server: a guard that cannot check must stay in its
	// Service, to deny the evictions that would otherwise pass.
	healthy := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }
	// The webhook limits the size of a body, and turns a panic into a denial.
	webhook := &admission.Webhook{Handler: admission.HandlerFunc(h.review)}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", healthy)
	mux.HandleFunc("GET /readyz", healthy)
	mux.Handle("GET /metrics", h.metrics.handler)
	// Any path takes reviews, so that a registered URL may carry a proxy's prefix.
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), budget(r))
		defer cancel()
		webhook.ServeHTTP(w, r.WithContext(ctx))
	})
	return mux
}

// budget is how long a review may look around. The answer has to arrive before the API server gives
// up, or an eviction would pass unchecked. The server sends its timeout rounded up to a second.
func budget(r *http.Request) time.Duration {
	timeout, err := time.ParseDuration(r.URL.Query().Get("timeout"))
	if err != nil || timeout > contentsTimeout {
		timeout = contentsTimeout
	}
	return max(timeout-1500*time.Millisecond, timeout/2)
}

func (h *handler) review(ctx context.Context, request admission.Request) admission.Response {
	start := time.Now()
	v := h.finder.judge(ctx, &request.AdmissionRequest)
	took, act := time.Since(start), actionOf(&request.AdmissionRequest)
	h.metrics.observe(act, v.outcome, took)

	level := slog.LevelInfo
	if v.outcome == unchecked {
		level = slog.LevelError
	}
	h.log.Log(ctx, level, "review", "action", act, "outcome", v.outcome,
		"kind", v.target.kind.name, "namespace", v.target.namespace, "name", v.target.name,
		"user", request.UserInfo.Username, "dryRun", request.DryRun != nil && *request.DryRun,
		"seconds", took.Seconds(), "message", v.message)
	return v.response()
}
