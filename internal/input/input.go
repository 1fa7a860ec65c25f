// Package input ties documents to a cluster: each gets its resource, its schema, its typed content and its live object.
package input

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/decode"
	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/parallel"
	"github.com/belay-k8s/belay/internal/problems"
	"github.com/belay-k8s/belay/internal/refusal"
	"github.com/belay-k8s/belay/internal/schema"
	"github.com/belay-k8s/belay/internal/source"
	"github.com/belay-k8s/belay/plan"
)

// Item is one object of the input. If it is Blocked, any field but Doc and Ref may be unset.
type Item struct {
	Doc      *source.Doc
	Ref      plan.Ref
	Resource cluster.Resource
	Kind     *schema.Kind
	// File is what the document says, typed by the schema.
	File   object.Object
	Export decode.Export
	// Live is the object in the cluster, or nil if there is none.
	Live object.Object
	// Definition is the CRD in the same input that defines this kind, if there is one.
	Definition *Item
	// Unchecked, if set, says why no dry run can be had.
	Unchecked string
	Problems  []plan.Problem
}

// ID returns the item's identity.
func (it *Item) ID() object.ID { return object.IDOf(it.Ref) }

// Rule returns what belay knows of the item's kind.
func (it *Item) Rule() kinds.Rule { return kinds.Of(object.GroupKind(it.Ref)) }

// Blocked reports whether the item has an error.
func (it *Item) Blocked() bool { return problems.FirstError(it.Problems) != nil }

// Place returns the problem with its path set, and the place in the document that is nearest to it.
func (it *Item) Place(p plan.Problem, path fieldpath.Path) plan.Problem {
	at := it.Doc.Source()
	if len(path) > 0 {
		p.Path, at = path.String(), it.Doc.Locate(path)
	}
	p.Source = &at
	return p
}

func (it *Item) fail(code plan.Code, path fieldpath.Path, err error) {
	it.Problems = append(it.Problems, it.Place(plan.Problem{Severity: plan.Error, Code: code, Message: refusal.Sentence(err.Error())}, path))
}

// Resolver reads documents against one cluster.
type Resolver struct {
	Cluster *cluster.Reader
	Catalog *cluster.Catalog
	// Namespace is for documents that name none.
	Namespace string
}

// Resolve returns an item for each distinct object, in order. What goes wrong is in the items' problems.
func (r Resolver) Resolve(ctx context.Context, docs []*source.Doc) []*Item {
	var items, crds, others []*Item
	for _, doc := range docs {
		it := &Item{Doc: doc, Ref: doc.Ref()}
		if items = append(items, it); object.GroupKind(it.Ref) == kinds.CRD {
			crds = append(crds, it)
		} else {
			others = append(others, it)
		}
	}
	r.resolve(ctx, crds, nil)
	r.resolve(ctx, others, definitions(crds))
	return distinct(items)
}

// binding is what all items of one apiVersion and kind share.
type binding struct {
	resource   cluster.Resource
	definition *Item
	err        error
	schema     func() (described, error)
}

type described struct {
	kind      *schema.Kind
	unchecked string
}

// resolve decodes the items while their live objects are being read.
func (r Resolver) resolve(ctx context.Context, items []*Item, defined map[kschema.GroupVersionKind]definition) {
	bindings := map[kschema.GroupVersionKind]*binding{}
	var bound []*Item
	var background sync.WaitGroup
	for _, it := range items {
		gvk := kschema.FromAPIVersionAndKind(it.Ref.APIVersion, it.Ref.Kind)
		b := bindings[gvk]
		if b == nil {
			b = r.bind(ctx, gvk, defined)
			if bindings[gvk] = b; b.err == nil {
				background.Go(func() { _, _ = b.schema() }) // decoding takes up the result
			}
		}
		switch {
		case errors.Is(b.err, cluster.ErrUnavailable):
			it.fail(plan.CodeUnavailable, fieldpath.Of("apiVersion"), b.err)
		case b.err != nil:
			it.fail(plan.CodeInvalid, fieldpath.Of("kind"), b.err)
		default:
			if it.Ref.Namespace == "" {
				it.Ref.Namespace = r.Namespace
			}
			it.Resource, it.Definition, it.Ref = b.resource, b.definition, b.resource.Ref(it.Ref.Namespace, it.Ref.Name)
			bound = append(bound, it)
		}
	}
	var found []cluster.Found
	background.Go(func() { found = Lookup(ctx, r.Cluster, r.Catalog, bound) })
	parallel.Each(runtime.GOMAXPROCS(0), bound, func(it *Item) { r.decode(it, bindings[it.Resource.GroupVersionKind]) })
	// A small input leaves the processor idle until its objects arrive, so it may as well get ready to merge them.
	const small = 8
	for _, it := range bound {
		if len(bound) < small && it.Kind != nil {
			it.Kind.Warm()
		}
	}
	background.Wait()
	for i, it := range bound {
		if it.Live = found[i].Object; found[i].Err != nil {
			it.Problems = append(it.Problems, it.Place(refusal.Of(found[i].Err, nil, nil)[0].Problem(), nil))
		}
	}
}

func (r Resolver) bind(ctx context.Context, gvk kschema.GroupVersionKind, defined map[kschema.GroupVersionKind]definition) *binding {
	if d, ok := defined[gvk]; ok {
		return &binding{resource: d.resource, definition: d.crd, schema: sync.OnceValues(func() (described, error) {
			kind, err := schema.Custom(gvk.Group, gvk.Version, gvk.Kind, d.openAPI, d.crd.Kind)
			return described{kind: kind}, err
		})}
	}
	for other, d := range defined {
		if other.GroupKind() == gvk.GroupKind() {
			return &binding{err: fmt.Errorf("the input's %s does not serve the version %s; use one that it serves", d.crd.Ref, gvk.Version)}
		}
	}
	b := &binding{}
	b.resource, b.err = r.Catalog.Kind(gvk.GroupVersion().String(), gvk.Kind)
	b.schema = sync.OnceValues(func() (d described, err error) {
		if d.kind, err = r.Cluster.Schema(ctx, r.Catalog, b.resource); err != nil {
			return d, err
		}
		if !cluster.HonoursDryRun(b.resource, d.kind) {
			d.unchecked = "an aggregated API serves it, which may ignore a dry run and write for real"
		}
		if d.kind == nil {
			d.kind, err = r.schemaless(ctx, gvk)
		}
		return d, err
	})
	return b
}

// schemaless returns a schema that describes metadata and takes anything else.
func (r Resolver) schemaless(ctx context.Context, gvk kschema.GroupVersionKind) (*schema.Kind, error) {
	crds, _ := r.Catalog.Group(kinds.CRD)
	base, err := r.Cluster.Schema(ctx, r.Catalog, crds)
	if base == nil {
		return nil, errors.Join(fmt.Errorf("the server publishes no schema for %s", gvk.Kind), err)
	}
	kind, err := schema.Custom(gvk.Group, gvk.Version, gvk.Kind, nil, base)
	if err == nil {
		kind.Custom = false // no CRD defines it
	}
	return kind, err
}

func (r Resolver) decode(it *Item, b *binding) {
	d, err := b.schema()
	if err != nil {
		it.fail(plan.CodeUnavailable, nil, err)
		return
	}
	result := decode.Object(it.Doc, d.kind.Root, decode.Options{Namespace: r.Namespace, Namespaced: it.Resource.Namespaced, StatusSubresource: it.Resource.HasStatus})
	it.Kind, it.Unchecked, it.File, it.Export = d.kind, d.unchecked, result.Object, result.Export
	it.Problems = append(it.Problems, result.Problems...)
}

// distinct folds the repeats of an object into its first item.
func distinct(items []*Item) []*Item {
	firsts := make(map[object.ID]*Item, len(items))
	return slices.DeleteFunc(items, func(it *Item) bool {
		first := firsts[it.ID()]
		if first == nil {
			firsts[it.ID()] = it
			return false
		}
		places := fmt.Sprintf("%s stands twice, at %s and at %s", it.Ref, first.Doc.Source(), it.Doc.Source())
		problem := plan.Problem{Severity: plan.Warning, Code: plan.CodeRepeated, Message: places + ". The two are the same, and count as one."}
		if !object.Equal(first.File, it.File) {
			problem = plan.Problem{Severity: plan.Error, Code: plan.CodeInvalid, Message: places + ", with different content.", Hint: "Remove or rename one of them."}
		}
		first.Problems = append(append(first.Problems, it.Problems...), it.Place(problem, nil))
		return true
	})
}
