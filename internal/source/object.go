package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/plan"
)

func isSecret(n *Node) bool { return strings.EqualFold(n.Get("kind").String(), "Secret") }

// holdsSecret tells a Secret at any depth from a reference to one, and from a CRD's description of one.
func holdsSecret(n *Node) bool {
	plain := n.Get("stringData")
	return plain != nil && plain.Get("additionalProperties") == nil || n.Get("data") != nil && isSecret(n)
}

// objects adds the object that n is, or those that it lists.
func (r *reader) objects(n *Node) {
	kind := n.Get("kind").String()
	r.confidential = r.confidential || !n.IsNull() && (kind == "" || isSecret(n))
	switch {
	case n.IsNull():
	case n.Kind == List:
		r.refuseAt(n, "This is a list, not a Kubernetes object.", "Separate objects with ---, or make them the items of a kind: List.")
	case n.Kind != Map:
		r.refuseAt(n, "This is text, not a Kubernetes object.", "An object has apiVersion, kind and metadata. Start a comment with #.")
	case kind == "List" || strings.HasSuffix(kind, "List") && n.Get("items") != nil && n.Get("metadata").Get("name").String() == "":
		r.list(n, strings.TrimSuffix(kind, "List"))
	case strings.HasPrefix(n.Get("apiVersion").String(), "kustomize.config.k8s.io/"):
		r.refuseAt(n, "This is a kustomization, not a Kubernetes object.", "Pass its folder with -k.")
	default:
		if ref, ok := r.identify(n); ok {
			r.docs = append(r.docs, &Doc{section: r.section, root: n, ref: ref})
		}
	}
}

func (r *reader) list(n *Node, itemKind string) {
	for i := 0; i < len(n.Content); i += 2 {
		if key := &n.Content[i]; !slices.Contains([]string{"apiVersion", "kind", "metadata", "items"}, key.Value) {
			r.refuseField(key, fieldpath.Of(key.Value), "is not a field of a list.", "A list holds its objects in items.")
		}
	}
	items := n.Get("items")
	if items.IsNull() {
		return
	}
	if items.Kind != List {
		r.refuseField(items, fieldpath.Of("items"), "must be a list.", `Start each object with "- ".`)
		return
	}
	for _, item := range items.Content {
		// The server leaves the type out of the items of a DeploymentList.
		if itemKind != "" && item.Kind == Map && item.Get("kind") == nil && item.Get("apiVersion") == nil {
			text := func(s string) Node { return Node{Kind: Text, Value: s, Line: item.Line, Column: item.Column} }
			item.Content = append(slices.Clip(item.Content), text("apiVersion"), text(n.Get("apiVersion").String()), text("kind"), text(itemKind))
		}
		r.objects(&item)
	}
}

func (r *reader) refuseField(at *Node, path fieldpath.Path, fault, hint string) {
	r.refuseAt(at, path.String()+" "+fault, hint).Path = path.String()
}

var (
	apiVersionForm = regexp.MustCompile(`^([A-Za-z0-9][-A-Za-z0-9.]*/)?[A-Za-z0-9][-A-Za-z0-9]*$`)
	kindForm       = regexp.MustCompile(`^[A-Za-z][-A-Za-z0-9]*$`)
)

// identify reads which object n is, and reports whether that can be told.
func (r *reader) identify(n *Node) (plan.Ref, bool) {
	before := len(r.problems)
	metadata := n.Get("metadata")
	ref := plan.Ref{
		APIVersion: r.required(n, n, "apiVersion", "apiVersion"),
		Kind:       r.required(n, n, "kind", "kind"),
		Namespace:  metadata.Get("namespace").String(),
		Name:       metadata.Get("name").String(),
	}
	if ref.APIVersion == "" && ref.Kind == "" && metadata == nil && n.Get("Kind") == nil {
		r.problems = r.problems[:before]
		r.refuseAt(n, "This is not a Kubernetes object: it has no apiVersion, kind or metadata.",
			"Leave the file out of the input, or remove the --- before this line if it belongs to the object above.")
		return ref, false
	}
	if ref.APIVersion != "" && !apiVersionForm.MatchString(ref.APIVersion) {
		r.refuseField(n.Get("apiVersion"), fieldpath.Of("apiVersion"), "is not a version, or a group and a version.", "Write it like v1 or apps/v1.")
	}
	if ref.Kind != "" && !kindForm.MatchString(ref.Kind) {
		r.refuseField(n.Get("kind"), fieldpath.Of("kind"), "is not the name of a kind.", "Write it like ConfigMap.")
	}
	r.checkNames(n)
	return ref, len(r.problems) == before
}

func (r *reader) checkNames(n *Node) {
	at, metadata := n.entry("metadata")
	generate, _ := metadata.entry("generateName")
	switch {
	case metadata == nil:
		r.required(n, n, "metadata", "metadata.name")
	case generate != nil && metadata.Get("name").String() == "":
		r.refuseField(generate, fieldpath.Of("metadata", "generateName"), "gives a new object on every run, so it cannot be planned.",
			"Set metadata.name, or use kubectl create for this object.")
	default:
		r.required(at, metadata, "name", "metadata.name")
	}
	// These two become part of a URL.
	for _, field := range []string{"name", "namespace"} {
		switch value := metadata.Get(field); {
		case value == nil:
		case field == "namespace" && !value.IsScalar():
			r.refuseField(value, fieldpath.Of("metadata", field), "must be a string.", "")
		case value.Value == "." || value.Value == ".." || strings.ContainsAny(value.Value, "/%"):
			r.refuseField(value, fieldpath.Of("metadata", field), `may not be "." or "..", or hold "/" or "%".`, "Choose another "+field+".")
		}
	}
}

// required returns the text of a field that every object has, or reports its absence at a node.
func (r *reader) required(at, parent *Node, field, path string) string {
	value := parent.Get(field)
	if text := value.String(); text != "" {
		return text
	}
	fault, hint := "is missing.", "Every object needs apiVersion, kind and metadata.name."
	if value != nil {
		if at, fault = value, "is empty."; !value.IsScalar() {
			fault = "must be a string."
		}
	}
	for i := 0; value == nil && parent.Kind == Map && i < len(parent.Content); i += 2 {
		if key := &parent.Content[i]; strings.EqualFold(strings.TrimSpace(key.Value), field) {
			at, hint = key, fmt.Sprintf("Write %s in place of %q.", field, key.Value)
		}
	}
	r.refuseField(at, fieldpath.Of(strings.Split(path, ".")...), fault, hint)
	return ""
}
