package render

import (
	"fmt"
	"strings"

	"github.com/belay-k8s/belay/plan"
)

// names lists objects in few rows, by namespace and kind: "in shop: Service web, db; Secret login".
func names(refs []plan.Ref, depth int, o Options) []row {
	var rows []row
	if len(refs) < many {
		for _, ref := range refs {
			rows = append(rows, row{depth: depth, text: ref.String(), tone: cyan})
		}
		return rows
	}
	for _, namespace := range groupBy(refs, func(r plan.Ref) string { return r.Namespace }) {
		words := []string{"in " + namespace[0].Namespace + ":"}
		if namespace[0].Namespace == "" {
			words[0] = "cluster-wide:"
		}
		for _, kind := range groupBy(namespace, func(r plan.Ref) string { return r.Kind }) {
			lead := kind[0].Kind + " "
			for _, ref := range kind {
				words, lead = append(words, lead+ref.Name+","), ""
			}
			words[len(words)-1] = strings.TrimSuffix(words[len(words)-1], ",") + ";"
		}
		words[len(words)-1] = strings.TrimSuffix(words[len(words)-1], ";")
		rows = append(rows, hanging(words, depth, o.columns()-2*depth, cyan)...)
	}
	return rows
}

// someNames is names, folded after a few.
func someNames(refs []plan.Ref, depth int, o Options) []row {
	const few = 8
	if o.Full || len(refs) <= few+2 {
		return names(refs, depth, o)
	}
	return append(names(refs[:few], depth, o), folded(depth, fmt.Sprintf("and %d more", len(refs)-few)))
}
