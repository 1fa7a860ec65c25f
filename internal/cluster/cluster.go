// Package cluster is belay's only way to an API server: discovery, schemas, reads, dry runs and conditional writes.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/object"
)

// Reader can read and dry-run, and nothing else. It is what a planner is handed.
type Reader struct {
	host      string
	rest      *rest.RESTClient
	discovery *discovery.DiscoveryClient
	schemas   *schemaStore
	slots     chan struct{}
}

// Cluster is a Reader that can also write.
type Cluster struct{ *Reader }

// Options tune a connection.
type Options struct {
	// Concurrency bounds the requests in flight.
	Concurrency int
	// CacheDir holds schemas between runs. Empty means no cache.
	CacheDir string
}

const defaultRequestTimeout = time.Minute

// Connect prepares a connection. It sends nothing.
func Connect(config *rest.Config, options Options) (*Cluster, error) {
	config = dynamic.ConfigFor(config)
	// The bound on concurrency and the server's own 429s take the place of a rate limit.
	config.QPS, config.RateLimiter = -1, nil
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, nil
	config.ContentType, config.AcceptContentTypes = "application/json", "application/json"
	if config.Timeout == 0 {
		config.Timeout = defaultRequestTimeout
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	r := &Reader{host: config.Host, schemas: &schemaStore{dir: options.CacheDir}, slots: make(chan struct{}, max(options.Concurrency, 1))}
	if r.rest, err = rest.UnversionedRESTClientForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	if r.discovery, err = discovery.NewDiscoveryClientForConfigAndClient(config, httpClient); err != nil {
		return nil, err
	}
	return &Cluster{r}, nil
}

// Host is the server's address.
func (r *Reader) Host() string { return r.host }

// Concurrency is the most requests that are in flight at once.
func (r *Reader) Concurrency() int { return cap(r.slots) }

// answer is the outcome of a request, after any retries.
type answer struct {
	body     []byte
	warnings []string
	// lost is true if some attempt may have taken effect although it reported no success.
	lost bool
}

func (a answer) object() (object.Object, error) {
	var o object.Object
	if err := json.Unmarshal(a.body, &o); err != nil {
		return nil, fmt.Errorf("reading the server's answer: %w", err)
	}
	return o, nil
}

// do sends a request until it is answered for good. Repeating is safe because every write is conditional.
func (r *Reader) do(ctx context.Context, request func() *rest.Request) (a answer, err error) {
	err = retry(ctx, func() error {
		select {
		case r.slots <- struct{}{}:
			defer func() { <-r.slots }()
		case <-ctx.Done():
			return ctx.Err()
		}
		result := request().MaxRetries(0).Do(ctx)
		err := result.Error()
		a.body, _ = result.Raw()
		a.lost = a.lost || err != nil && mayHaveHappened(err)
		a.warnings = nil
		for _, w := range result.Warnings() {
			a.warnings = append(a.warnings, w.Text)
		}
		return err
	})
	return a, err
}

// retry repeats a call that failed in passing, five times in about a second; one that the
// server turned away as busy, ten times. Neither is repeated sooner than the server asked.
func retry(ctx context.Context, call func() error) error {
	const passingTries, busyTries, longestPause = 5, 10, 30 * time.Second
	tries := map[bool]int{}
	for {
		err := call()
		busy := apierrors.IsTooManyRequests(err)
		tries[busy]++
		if err == nil || ctx.Err() != nil || !busy && !passing(err) || tries[true] == busyTries || tries[false] == passingTries {
			return err
		}
		pause := 50 * time.Millisecond << min(tries[busy]-1, 5)
		if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
			pause = max(pause, min(time.Duration(seconds)*time.Second, longestPause))
		}
		if Sleep(ctx, pause+rand.N(pause/2)) != nil {
			return err
		}
	}
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Code returns the HTTP status of the server's refusal, or 0 if the error is none.
func Code(err error) int {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return int(status.Status().Code)
	}
	return 0
}

// lasting are the refusals that the server sends as 500: content that does not fit the schema, or etcd.
var lasting = []string{"failed to create typed", "request is too large", "message larger than max"}

// passing reports whether the same request could succeed a moment later.
func passing(err error) bool {
	if code := Code(err); code != 0 {
		return code >= 500 && !slices.ContainsFunc(lasting, func(words string) bool { return strings.Contains(err.Error(), words) })
	}
	var transport *url.Error
	if !errors.As(err, &transport) {
		return true // the body was cut off
	}
	text := transport.Err.Error()
	return !strings.Contains(text, "x509:") && !strings.Contains(text, "getting credentials")
}

// mayHaveHappened reports whether the server may have carried out a request that failed this way.
func mayHaveHappened(err error) bool {
	var network *net.OpError
	if errors.As(err, &network) && network.Op == "dial" {
		return false
	}
	return passing(err) && !strings.Contains(err.Error(), "failed calling webhook")
}
