package belay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/object"
)

// Kind is a kind of object that a cluster stores.
type Kind struct {
	// Name is the plural with its group, such as "deployments.apps". No other kind has it.
	Name       string `json:"name"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespaced bool   `json:"namespaced"`
}

// Kinds returns the kinds whose objects can be listed, each at its preferred version, in order of Name.
func (c *Client) Kinds(ctx context.Context) ([]Kind, error) {
	connection, err := c.connected()
	if err != nil {
		return nil, err
	}
	catalog, err := c.kinds.Refresh(ctx, connection.Reader)
	if err != nil {
		return nil, err
	}
	var kinds []Kind
	for _, r := range catalog.Preferred() {
		if r.Can("list") {
			kinds = append(kinds, Kind{r.String(), r.APIVersion(), r.Kind, r.Namespaced})
		}
	}
	slices.SortFunc(kinds, func(a, b Kind) int { return strings.Compare(a.Name, b.Name) })
	return kinds, nil
}

// List returns a page of the names of one kind's objects. Pass "" as page for the first, and
// then each next in turn, until that is "". Kind and namespace are as for [Client.Open].
func (c *Client) List(ctx context.Context, kind, namespace, page string) (names []string, next string, err error) {
	const pageSize = 500
	connection, err := c.connected()
	if err != nil {
		return nil, "", err
	}
	_, resource, err := c.kinds.Named(ctx, connection.Reader, kind)
	if err != nil {
		return nil, "", err
	}
	query := cluster.Query{Namespace: cmp.Or(namespace, c.options.Namespace), MetadataOnly: true}
	found, err := connection.Page(ctx, resource, query, pageSize, page)
	// The server lets a list expire, but says how to go on from the same name.
	if expired := (*apierrors.StatusError)(nil); errors.As(err, &expired) && expired.ErrStatus.Continue != "" {
		found, err = connection.Page(ctx, resource, query, pageSize, expired.ErrStatus.Continue)
	}
	if err != nil {
		return nil, "", fmt.Errorf("listing %s: %w", resource, err)
	}
	for _, o := range found.Items {
		names = append(names, object.Name(o))
	}
	return names, found.Next, nil
}
