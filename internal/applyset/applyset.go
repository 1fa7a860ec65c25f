// Package applyset keeps the record of what was applied together, in Kubernetes' ApplySet format.
//
// A parent Secret lists the kinds and namespaces in which the set has members, and each member
// carries the set's label. The record is widened before a run writes and narrowed after it has
// pruned, so an interrupted run loses track of nothing.
package applyset

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/plan"
)

const (
	idLabel       = "applyset.kubernetes.io/id"
	memberLabel   = "applyset.kubernetes.io/part-of"
	toolingKey    = "applyset.kubernetes.io/tooling"
	kindsKey      = "applyset.kubernetes.io/contains-group-kinds"
	namespacesKey = "applyset.kubernetes.io/additional-namespaces"
	// tooling's version is that of the record, not of the program.
	tooling = "belay/v1"
)

// Set is one ApplySet during one run.
type Set struct {
	Parent plan.Ref
	id     string
	// labellers are the managers whose label makes an object a member. The first is belay's own.
	labellers []string
	secrets   cluster.Resource
	live      object.Object
	// wanted covers what the set holds after the run, and pruned what it holds besides until then.
	wanted, pruned extent
}

// extent is where a set has members.
type extent struct{ kinds, namespaces sets.Set[string] }

func newExtent() extent { return extent{sets.New[string](), sets.New[string]()} }

func (e extent) add(ref plan.Ref) {
	e.kinds.Insert(object.GroupKind(ref).String())
	e.namespaces.Insert(ref.Namespace)
}

func (e extent) union(other extent) extent {
	return extent{e.kinds.Union(other.kinds), e.namespaces.Union(other.namespaces)}
}

func recorded(parent object.Object) extent {
	split := func(key string) sets.Set[string] {
		return sets.New(strings.Split(object.Annotation(parent, key), ",")...).Delete("")
	}
	return extent{split(kindsKey), split(namespacesKey)}
}

// Open reads the set's record, which need not exist yet.
func Open(ctx context.Context, reader *cluster.Reader, catalog *cluster.Catalog, namespace, name, manager string, adopted []string) (*Set, error) {
	if faults := validation.IsDNS1123Subdomain(name); len(faults) > 0 {
		return nil, fmt.Errorf("%q cannot name an ApplySet, whose record is a Secret: %s", name, faults[0])
	}
	secrets, _ := catalog.Group(kinds.Secret)
	sum := sha256.Sum256([]byte(name + "." + namespace + ".Secret."))
	s := &Set{
		Parent: secrets.Ref(namespace, name), id: "applyset-" + base64.RawURLEncoding.EncodeToString(sum[:]) + "-v1",
		labellers: append([]string{manager}, adopted...), secrets: secrets, wanted: newExtent(), pruned: newExtent(),
	}
	if slices.Contains(adopted, "kubectl") {
		s.labellers = append(s.labellers, "kubectl-client-side-apply")
	}
	var err error
	if s.live, err = reader.Get(ctx, secrets, namespace, name); err != nil {
		return nil, fmt.Errorf("reading the ApplySet's record: %w", err)
	}
	return s, s.check()
}

func (s *Set) check() error {
	keeper := object.Annotation(s.live, toolingKey)
	tool, _, _ := strings.Cut(keeper, "/")
	switch {
	case s.live == nil:
		return nil
	case object.Label(s.live, idLabel) != s.id:
		return fmt.Errorf("%s exists and is not the record of this ApplySet; choose another --applyset name", s.Parent)
	case tool == "belay" && keeper != tooling:
		return fmt.Errorf("the ApplySet %s is in the format %s, which a newer belay wrote; upgrade belay", s.Parent.Name, keeper)
	case tool != "belay" && !slices.Contains(s.labellers[1:], tool):
		return fmt.Errorf("the ApplySet %s is kept by %s; pass --adopt %s to take it over", s.Parent.Name, keeper, tool)
	}
	return nil
}

// Widening returns the write that makes the record cover the old members and the new. It reports false if none is needed.
func (s *Set) Widening() (cluster.Request, bool) {
	return s.recording(s.wanted.union(s.pruned).union(recorded(s.live)))
}

func (s *Set) recording(e extent) (cluster.Request, bool) {
	annotations := object.Object{
		toolingKey:    tooling,
		kindsKey:      strings.Join(sets.List(e.kinds), ","),
		namespacesKey: strings.Join(sets.List(e.namespaces.Clone().Delete("", s.Parent.Namespace)), ","),
	}
	needed := false
	for key, v := range annotations {
		needed = needed || v != object.Annotation(s.live, key)
	}
	return cluster.Request{Verb: cluster.Apply, Resource: s.secrets, Live: s.live, Manager: s.labellers[0], Force: true, Content: object.Object{
		"apiVersion": "v1", "kind": "Secret",
		"metadata": object.Object{"name": s.Parent.Name, "namespace": s.Parent.Namespace, "labels": object.Object{idLabel: s.id}, "annotations": annotations},
	}}, needed
}
