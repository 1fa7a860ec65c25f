// Package belay plans, applies, edits and deletes Kubernetes objects without losing anyone's data.
//
// Read manifests with package manifest, and hand them to [Client.Plan]. The [Proposal] that it
// returns holds a plan to show to people, and [Client.Apply] does what that plan says or stops.
// The package prints nothing.
package belay

import (
	"cmp"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/edit"
)

// Client works on one cluster. It is safe for concurrent use.
type Client struct {
	cluster *cluster.Cluster // nil if the client only plans in the sandbox
	options Options
	kinds   *edit.Kinds
}

// Options configure a Client. The zero value is ready to use.
type Options struct {
	// Namespace is for objects that name none. The default is "default".
	Namespace string
	// Concurrency bounds the requests in flight. The default is 64.
	Concurrency int
	// CacheDir keeps schemas between runs, under the server's hash of each. The default is no cache.
	CacheDir string
	// Progress, if set, is called as work proceeds, from several goroutines at once.
	Progress func(Progress)
}

// Progress says how far one phase of the work has come.
type Progress struct {
	// Phase is a word for people, such as "planning".
	Phase       string
	Done, Total int
	// Current names what was last worked on, or what is waited for.
	Current string
}

// NewClient returns a client for the cluster that config describes. It sends no request.
// With a nil config the client can only plan in the sandbox.
func NewClient(config *rest.Config, options Options) (*Client, error) {
	// etcd commits the writes in flight together, which stops paying at about this many.
	const defaultConcurrency = 64
	if options.Concurrency < 0 {
		return nil, fmt.Errorf("concurrency is %d; it must be at least 1", options.Concurrency)
	}
	options.Namespace = cmp.Or(options.Namespace, "default")
	options.Concurrency = cmp.Or(options.Concurrency, defaultConcurrency)
	c := &Client{options: options, kinds: &edit.Kinds{}}
	if config == nil {
		return c, nil
	}
	var err error
	if c.cluster, err = c.connect(config); err != nil {
		return nil, fmt.Errorf("the connection settings are not usable: %w", err)
	}
	return c, nil
}

func (c *Client) connect(config *rest.Config) (*cluster.Cluster, error) {
	return cluster.Connect(config, cluster.Options{Concurrency: c.options.Concurrency, CacheDir: c.options.CacheDir})
}

// connected returns the cluster, or an error if the client has none.
func (c *Client) connected() (*cluster.Cluster, error) {
	if c.cluster == nil {
		return nil, errors.New("this client has no cluster, so it can only plan in the sandbox")
	}
	return c.cluster, nil
}

func (c *Client) progress(phase string, done, total int, current string) {
	if c.options.Progress != nil {
		c.options.Progress(Progress{phase, done, total, current})
	}
}
