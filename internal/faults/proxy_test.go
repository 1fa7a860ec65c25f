//go:build unix

package faults

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/belay-k8s/belay/internal/object"
)

type fault string

const (
	busy, failBefore, failAfter, unavailable fault = "429", "500 before", "500 after", "503"
	cutBefore, cutAfter                      fault = "cut before", "cut after"
	// A late request reaches the server only when belay has given up on it.
	stallBefore, stallAfter, stallLate fault = "time-out before", "time-out after", "time-out late"
	expiry, restart, meddle            fault = "expired list", "restart", "other writer"
	interrupt, kill                    fault = "SIGINT", "SIGKILL"
)

// drawn are the faults that a seed picks from, in their proportions.
var drawn = []fault{
	busy, failBefore, failAfter, unavailable, cutBefore, cutAfter, cutAfter, stallBefore, stallAfter, stallLate,
	expiry, interrupt, interrupt, kill, kill, meddle, meddle, meddle, meddle, meddle, meddle, meddle, meddle,
}

// request is one of belay's.
type request struct {
	*http.Request
	body []byte
	// write is true for a real one, and look for the start of a search for dependents and contents.
	write, dryRun, look bool
	// key is the same in every run of a seed.
	key string
}

func (r *run) ServeHTTP(w http.ResponseWriter, raw *http.Request) {
	body, err := io.ReadAll(raw.Body)
	if err != nil {
		return
	}
	query := raw.URL.Query()
	q := &request{Request: raw, body: body, dryRun: query.Has("dryRun") || bytes.Contains(body, []byte(`"dryRun"`))}
	q.write = raw.Method != http.MethodGet && !q.dryRun
	paged := strings.HasSuffix(raw.URL.Path, "/configmaps") && query.Has("limit")
	q.look = paged && !query.Has("labelSelector") && !query.Has("continue")
	q.key = fmt.Sprint(raw.Method, " ", strings.ReplaceAll(raw.URL.Path, r.namespace, "NS"))
	if q.dryRun {
		q.key = "dry " + raw.Method + " " + strings.Split(q.key, "x")[0] // an alias ends at random
	} else if query.Has("continue") {
		q.key += " continued"
	}
	if query.Del("timeout"); paged && r.enabled[expiry] {
		query.Set("limit", "1")
	}
	raw.URL.RawQuery = query.Encode()

	f, random := r.draw(q)
	r.inject(w, q, f, random)
}

// draw decides a request's fault from the seed, the request and how often that was seen, so that
// the order of requests in flight matters little. Writes are few, so they are hit most.
func (r *run) draw(q *request) (fault, *rand.Rand) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.seen[q.key]++
	hash := fnv.New64a()
	fmt.Fprint(hash, q.key, r.seen[q.key])
	random := rand.New(rand.NewPCG(r.seed, hash.Sum64()))
	if b, hit := r.bursts[q.key]; hit && b.left > 0 {
		b.left--
		return b.fault, random
	}
	chance := 0.1
	switch {
	case q.write:
		chance = 0.55
	case q.look:
		chance = 0.25
	case strings.HasSuffix(q.key, " continued") && r.fired[expiry] < 2 && random.IntN(2) == 0:
		return expiry, random
	case q.URL.Query().Has("limit"):
		chance = 0.005
	case !strings.Contains(q.key, "NS"):
		chance = 0.04
	}
	f := r.faults[random.IntN(len(r.faults))]
	switch {
	case random.Float64() > chance, f == expiry:
	case f == meddle:
		if r.meddled++; r.meddled <= 4 {
			return f, random
		}
	case f == interrupt, f == kill, f == restart:
		if !r.struck {
			r.struck = true
			return f, random
		}
	case r.bursts[q.key] == nil:
		// Most faults pass within belay's retries. Some outlast them.
		length := []int{1, 1, 1, 1, 2, 2, 3, 5}[random.IntN(8)]
		r.bursts[q.key], r.lasting = &burst{f, length - 1}, r.lasting || length == 5
		return f, random
	}
	return "", random
}

// burst is a fault that hits the next tries of a request too.
type burst struct {
	fault fault
	left  int
}

func (r *run) inject(w http.ResponseWriter, q *request, f fault, random *rand.Rand) {
	arrived := time.Now()
	r.note(q, f)
	refuse := func(code int, reason string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(code)
		fmt.Fprintf(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, "reason": %q, "message": "injected %s"}`, code, reason, f)
	}
	if f == failAfter || f == cutAfter || f == stallAfter || f == restart {
		r.forward(q)
	}
	switch f {
	case busy:
		refuse(http.StatusTooManyRequests, "TooManyRequests")
		return
	case failBefore, failAfter:
		refuse(http.StatusInternalServerError, "InternalError")
		return
	case unavailable:
		refuse(http.StatusServiceUnavailable, "ServiceUnavailable")
		return
	case expiry:
		refuse(http.StatusGone, "Expired")
		return
	case restart:
		r.site.restart(r.t)
		panic(http.ErrAbortHandler)
	case stallBefore, stallAfter, stallLate:
		if <-q.Context().Done(); f == stallLate {
			r.forward(q)
		}
		return
	case cutBefore, cutAfter:
		panic(http.ErrAbortHandler)
	case meddle:
		r.meddle(q, random)
	case interrupt:
		r.signal(syscall.SIGINT)
		time.Sleep(200 * time.Millisecond) // the request is in flight while belay hears of it
	case kill:
		if r.signal(syscall.SIGKILL); random.IntN(2) == 0 {
			return
		}
	}
	status, header, answer := r.forward(q)
	if status == 0 || status >= 500 || q.Context().Err() != nil {
		r.mishap(q, status, time.Since(arrived))
	}
	if status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), header)
	w.WriteHeader(status)
	_, _ = w.Write(answer) // belay may be gone
}

func (r *run) signal(signal syscall.Signal) {
	<-r.started
	_ = r.process.Signal(signal) // it may have ended
}

// note records a fault that is about to fire.
func (r *run) note(q *request, f fault) {
	if f == "" {
		return
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.fired[f]++
	r.logf("%s: %s", q.key, f)
	if q.write {
		r.hitWrites[f]++
		r.doubted[q.URL.Path] = r.doubted[q.URL.Path] || f != busy && f != meddle && f != interrupt
	}
}

// mishap records a request that failed although no fault was meant for it: the server was down, or the machine slow.
func (r *run) mishap(q *request, status int, took time.Duration) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.logf("%s: not answered (%d) after %s", q.key, status, took)
	if q.write && q.Context().Err() != nil && r.requestTimeout == patient && took < patient/2 && r.fired[kill] == 0 {
		r.t.Errorf("%s was abandoned in flight", q.key)
	}
	r.lasting, r.doubted[q.URL.Path] = true, r.doubted[q.URL.Path] || q.write
}

// forward has the server answer the request, whether or not belay still listens, and keeps the ledger.
func (r *run) forward(q *request) (status int, header http.Header, answer []byte) {
	if q.Method != http.MethodGet || q.look {
		r.turn.Lock()
		defer r.turn.Unlock()
	}
	var before object.Object
	if q.write && q.Method == http.MethodDelete {
		_, before = r.site.api().call(http.MethodGet, q.URL.Path, nil)
	}
	out, err := http.NewRequest(q.Method, r.site.api().host+q.URL.RequestURI(), bytes.NewReader(q.body))
	if err != nil {
		return 0, nil, nil
	}
	out.Header = q.Header.Clone()
	out.Header.Del("Accept-Encoding")
	response, err := r.site.api().client.Do(out)
	if err != nil {
		return 0, nil, nil
	}
	defer response.Body.Close()
	if answer, err = io.ReadAll(response.Body); err != nil {
		return 0, nil, nil
	}
	if q.Method != http.MethodGet || q.look {
		r.enter(q, response.StatusCode, before, answer)
	}
	return response.StatusCode, response.Header, answer
}
