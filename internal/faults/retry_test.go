package faults

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

func refusal(code int, message string) *http.Response {
	status := object.Object{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "message": message}
	return &http.Response{StatusCode: code, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(object.JSON(status)))}
}

// tooMany is the answer of the server's flow control: plain text, with the delay in a header.
func tooMany() *http.Response {
	return &http.Response{
		StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}, "Content-Type": {"text/plain"}},
		Body: io.NopCloser(strings.NewReader("Too many requests, please try again later.")),
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	f := newFixture(t)
	proposal := f.plan(belay.PlanOptions{}, f.configMap("one"))
	var tries []time.Time
	f.intercept(func(*http.Request) *http.Response {
		if tries = append(tries, time.Now()); len(tries) == 1 {
			return tooMany()
		}
		return nil
	})
	f.carryOut(proposal)
	if len(tries) != 2 || tries[1].Sub(tries[0]) < time.Second {
		t.Errorf("want one more request, no sooner than the server asked; got %v", tries)
	}
}

func TestRefusalsOfAWrite(t *testing.T) {
	for message, c := range map[string]struct {
		code, tries int
		state       plan.State
	}{
		"slow down":                        {http.StatusTooManyRequests, 10, plan.Failed},
		"etcdserver: request timed out":    {http.StatusInternalServerError, 5, plan.Unknown},
		"etcdserver: request is too large": {http.StatusInternalServerError, 1, plan.Failed},
		"failed calling webhook":           {http.StatusInternalServerError, 5, plan.Failed},
		"forbidden":                        {http.StatusForbidden, 1, plan.Failed},
	} {
		t.Run(message, func(t *testing.T) {
			f := newFixture(t)
			proposal, tries := f.plan(belay.PlanOptions{}, f.configMap("one"), workload("Deployment", f.ns, "web", "a", "")), 0
			f.intercept(func(r *http.Request) *http.Response {
				if !isWrite(r) {
					return nil
				}
				tries++
				return refusal(c.code, message)
			})
			report := f.stops(proposal, c.state, message[1:])
			if tries != c.tries || report.Results[1].State != plan.NotStarted {
				t.Errorf("%d tries, want %d and no other write: %s", tries, c.tries, object.JSON(report))
			}
		})
	}
}

func TestAnInterruptEndsTheBackOffOfARead(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tries := 0
	f.intercept(func(r *http.Request) *http.Response {
		if !strings.HasSuffix(r.URL.Path, "/one") {
			return nil
		}
		tries++
		cancel()
		return tooMany()
	})
	_, err := f.belay.Plan(ctx, parse(f.configMap("one")), belay.PlanOptions{})
	if !errors.Is(err, context.Canceled) || tries != 1 {
		t.Errorf("%d tries, and the error %v", tries, err)
	}
}

func TestAnInterruptLetsTheWriteInFlightFinish(t *testing.T) {
	f := newFixture(t)
	interruptedAtTheWrite := func() context.Context {
		ctx, cancel := context.WithCancel(t.Context())
		t.Cleanup(cancel)
		f.intercept(func(r *http.Request) *http.Response {
			if isWrite(r) {
				cancel()
			}
			return nil
		})
		return ctx
	}
	proposal := f.plan(belay.PlanOptions{}, f.configMap("one"), workload("Deployment", f.ns, "web", "a", ""))
	report, err := f.belay.Apply(interruptedAtTheWrite(), proposal, f.options)
	if !errors.Is(err, context.Canceled) || report.Results[0].State != plan.Done || report.Results[1].State != plan.NotStarted {
		t.Fatalf("an apply gives %v: %s", err, object.JSON(report))
	}

	e, err := f.belay.Open(t.Context(), "configmap", "", "one", belay.OpenOptions{})
	must(t, err)
	e.Text = strings.Replace(e.Text, "key: value", "key: edited", 1)
	if result, err := f.belay.Save(interruptedAtTheWrite(), e); result.State != plan.Done {
		t.Errorf("an edit is %s: %v", result.State, err)
	}
}
