package cluster

import (
	"context"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/parallel"
)

func (r *Reader) request(verb string, res Resource, namespace, name string) *rest.Request {
	request := r.rest.Verb(verb).AbsPath("/"+groupPath(res)).NamespaceIfScoped(namespace, res.Namespaced && namespace != "").Resource(res.Plural)
	if name != "" {
		request = request.Name(name)
	}
	return request
}

// Get returns an object, or nil if it does not exist.
func (r *Reader) Get(ctx context.Context, res Resource, namespace, name string) (object.Object, error) {
	a, err := r.do(ctx, func() *rest.Request { return r.request("GET", res, namespace, name) })
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return a.object()
}

// Query selects objects of one resource.
type Query struct {
	// Namespace is empty for all namespaces.
	Namespace string
	Labels    string
	// MetadataOnly asks for objects with apiVersion, kind and metadata alone.
	MetadataOnly bool
}

// Page is part of a list.
type Page struct {
	Items []object.Object
	// Next continues the list, and is empty at its end. Remaining is 0 where the server does not count.
	Next      string
	Remaining int
}

// Page returns up to limit objects, from the start or from an earlier page's Next.
func (r *Reader) Page(ctx context.Context, res Resource, q Query, limit int, next string) (Page, error) {
	a, err := r.do(ctx, func() *rest.Request {
		request := r.request("GET", res, q.Namespace, "").Param("limit", strconv.Itoa(limit))
		if next != "" {
			request.Param("continue", next)
		}
		if q.Labels != "" {
			request.Param("labelSelector", q.Labels)
		}
		if q.MetadataOnly {
			request.SetHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json")
		}
		return request
	})
	if err != nil {
		return Page{}, err
	}
	list, err := a.object()
	page := Page{Next: object.Get[string](list, "metadata", "continue"), Remaining: int(object.Get[int64](list, "metadata", "remainingItemCount"))}
	for _, item := range object.Get[[]any](list, "items") {
		if o, ok := item.(object.Object); ok {
			o["apiVersion"], o["kind"] = res.APIVersion(), res.Kind
			page.Items = append(page.Items, o)
		}
	}
	return page, err
}

const pageSize = 500

// List returns all that a query selects. It starts again if the server has let the list expire.
func (r *Reader) List(ctx context.Context, res Resource, q Query) ([]object.Object, error) {
	var items []object.Object
	for next, restarts := "", 0; ; {
		page, err := r.Page(ctx, res, q, pageSize, next)
		if apierrors.IsResourceExpired(err) && restarts < 3 {
			items, next, restarts = nil, "", restarts+1
			continue
		}
		if items, next = append(items, page.Items...), page.Next; err != nil || next == "" {
			return items, err
		}
	}
}

// Found is the outcome of looking up one object. Object is nil if it does not exist.
type Found struct {
	Object object.Object
	Err    error
}

// GetMany looks up objects of one resource and namespace, by the cheaper way: it lists
// while that finds enough of them, and gets the rest, or all if listing is not allowed.
func (r *Reader) GetMany(ctx context.Context, res Resource, namespace string, names []string) map[string]Found {
	// A get costs about as much as this many listed objects.
	const getCost = 8
	found := make(map[string]Found, len(names))
	missing := make(map[string]bool, len(names))
	for _, name := range names {
		missing[name] = true
	}
	for next, listing := "", len(names) >= getCost; listing && len(missing) > 0; {
		page, err := r.Page(ctx, res, Query{Namespace: namespace}, min(2*len(names), pageSize), next)
		if err != nil {
			break
		}
		for _, o := range page.Items {
			if name := object.Name(o); missing[name] {
				found[name] = Found{Object: o}
				delete(missing, name)
			}
		}
		if next = page.Next; next == "" {
			return found
		}
		listing = page.Remaining > 0 && page.Remaining < getCost*len(missing)
	}
	var mutex sync.Mutex
	parallel.Each(r.Concurrency(), names, func(name string) {
		if missing[name] {
			o, err := r.Get(ctx, res, namespace, name)
			mutex.Lock()
			defer mutex.Unlock()
			found[name] = Found{o, err}
		}
	})
	return found
}
