package input

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/belay-k8s/belay/internal/cluster"
	"github.com/belay-k8s/belay/internal/object"
	"github.com/belay-k8s/belay/internal/source"
)

// SplitPair reads KIND/NAME.
func SplitPair(pair string) (kind, name string, err error) {
	if kind, name, _ = strings.Cut(pair, "/"); kind == "" || name == "" || strings.ContainsAny(name, "/%") {
		return "", "", fmt.Errorf("%q does not name an object; write KIND/NAME, such as deployment/web", pair)
	}
	return kind, name, nil
}

// Select returns the documents that match the label selector and, if any are given, one of the
// KIND/NAME pairs. To match nothing is an error: it is more often a typo than an intention.
func Select(docs []*source.Doc, catalog *cluster.Catalog, selector string, only []string) ([]*source.Doc, error) {
	if selector == "" && len(only) == 0 {
		return docs, nil
	}
	wanted, err := labels.Parse(selector)
	if err != nil {
		return nil, fmt.Errorf("the selector %q is not valid: %w", selector, err)
	}
	named := map[*source.Doc]bool{}
	for _, pair := range only {
		kind, name, err := SplitPair(pair)
		if err != nil {
			return nil, err
		}
		resource, unknown := catalog.Named(kind)
		matched := false
		for _, doc := range docs {
			ref := doc.Ref()
			if ref.Name == name && (strings.EqualFold(ref.Kind, kind) || unknown == nil && object.GroupKind(ref) == resource.GroupKind()) {
				named[doc], matched = true, true
			}
		}
		if !matched {
			return nil, fmt.Errorf("the input has no %s", pair)
		}
	}
	docs = slices.DeleteFunc(slices.Clone(docs), func(doc *source.Doc) bool {
		return len(only) > 0 && !named[doc] || !wanted.Matches(labels.Set(doc.Labels()))
	})
	if len(docs) == 0 {
		return nil, fmt.Errorf("no object of the input matches the selector %q", selector)
	}
	return docs, nil
}
