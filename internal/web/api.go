package web

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/render"
	"github.com/belay-k8s/belay/plan"
)

// endpoint returns the value to answer a request with.
type endpoint func(*http.Request) (any, error)

var errBadRequest = errors.New("the request is not an edit")

func (call endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v, err := call(r)
	var tooLarge *http.MaxBytesError
	switch {
	case err == nil:
		answer(w, http.StatusOK, v)
	case errors.As(err, &tooLarge):
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Errorf("the edit is larger than the limit of %d MiB", maxBody>>20))
	case errors.Is(err, errBadRequest):
		refuse(w, http.StatusBadRequest, err)
	case apierrors.IsNotFound(err):
		refuse(w, http.StatusNotFound, err)
	default:
		refuse(w, http.StatusBadGateway, err)
	}
}

func answer(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // only a browser that has gone can fail this
}

func refuse(w http.ResponseWriter, status int, err error) {
	answer(w, status, map[string]string{"error": render.Safe(err.Error())})
}

func (s *Server) session(*http.Request) (any, error) {
	return map[string]string{"cluster": s.options.Cluster, "namespace": s.options.Namespace}, nil
}

func (s *Server) kinds(r *http.Request) (any, error) { return s.client.Kinds(r.Context()) }

func (s *Server) names(r *http.Request) (any, error) {
	q := r.URL.Query()
	names, next, err := s.client.List(r.Context(), q.Get("kind"), q.Get("namespace"), q.Get("page"))
	return map[string]any{"names": append([]string{}, names...), "next": next}, err
}

// object opens an object. It answers null if that is still the version which the page knows.
func (s *Server) object(r *http.Request) (any, error) {
	q := r.URL.Query()
	e, err := s.client.Open(r.Context(), q.Get("kind"), q.Get("namespace"), q.Get("name"), belay.OpenOptions{ShowSecrets: q.Get("secrets") == "true"})
	version := fmt.Sprintf("%x", sha256.Sum256([]byte(e.Base)))
	if err != nil || version == q.Get("known") {
		return nil, err
	}
	return struct {
		belay.Edit
		Version string `json:"version"`
	}{e, version}, nil
}

func (s *Server) preview(r *http.Request) (any, error) {
	return review(r.Context(), r, s.client.Preview)
}

// save carries on if the page goes away, so that a write is never left half known.
func (s *Server) save(r *http.Request) (any, error) {
	return review(context.WithoutCancel(r.Context()), r, s.client.Save)
}

// reviewed is an edit's result, in the form that the page shows.
type reviewed struct {
	State     plan.State       `json:"state"`
	Blocked   bool             `json:"blocked"`
	Problems  []plan.Problem   `json:"problems"`
	Conflicts []belay.Conflict `json:"conflicts"`
	// Plan is the terminal's view of the changes, with its colour codes. It is empty if there are none.
	Plan string `json:"plan"`
}

func review(ctx context.Context, r *http.Request, run func(context.Context, belay.Edit) (belay.EditResult, error)) (any, error) {
	const planWidth = 96
	var e belay.Edit
	if err := json.NewDecoder(r.Body).Decode(&e); err != nil {
		return nil, fmt.Errorf("%w: %w", errBadRequest, err)
	}
	result, err := run(ctx, e)
	if err != nil && !result.Plan.Blocked() {
		return nil, err
	}
	o := &result.Plan.Objects[0]
	v := reviewed{State: result.State, Blocked: o.Blocked(), Problems: o.Problems, Conflicts: append([]belay.Conflict{}, result.Conflicts...)}
	if len(o.Changes) == 0 {
		return v, nil
	}
	o.Problems = nil // the page lists them itself, with links to their lines
	var view strings.Builder
	err = render.Text(&view, &result.Plan, render.Options{Color: true, Full: true, Width: planWidth})
	v.Plan = view.String()
	return v, err
}
