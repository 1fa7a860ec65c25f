//go:build unix

package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"slices"
	"sync"

	"github.com/belay-k8s/belay/internal/kinds"
	"github.com/belay-k8s/belay/internal/object"
)

// ledger is what really happened on the server. Writes and looks take turns, so that its clock is exact.
type ledger struct {
	turn  sync.Mutex
	clock int
	// written and created hold the paths at which belay stored its new content.
	written, created map[string]bool
	// deleted holds when belay deleted each uid, and deletedAt the latest such uid of a path.
	deleted   map[string]int
	deletedAt map[string]string
	// removed holds the uids and paths that the other writer deleted.
	removed map[string]bool
	// asked is when belay first dry-ran a delete, and looks when it searched for what goes with one.
	asked int
	looks []int
	facts []fact
}

// fact is something that must not be lost unseen: an object, or another writer's label or annotation on it.
type fact struct {
	of                object.Object
	field, key, value string
	at                int
	// holder is the uid of the owner or Namespace with which the object would go.
	holder string
}

func (f fact) holdsIn(o object.Object) bool {
	return o != nil && (f.key == "" || object.Get[string](o, "metadata", f.field, f.key) == f.value)
}

func (f fact) String() string { return fmt.Sprintf("%s {%s: %s}", object.RefOf(f.of), f.key, f.value) }

// enter records the server's answer to one of belay's requests. A delete comes with the object that it met.
func (r *run) enter(q *request, status int, before object.Object, answer []byte) {
	r.clock++
	r.logf("%s: %d", q.key, status)
	switch {
	case status/100 != 2:
	case q.look:
		r.looks = append(r.looks, r.clock)
	case q.dryRun && q.Method == http.MethodDelete && r.asked == 0:
		r.asked = r.clock
	case q.write && q.Method == http.MethodDelete:
		if uid := object.UID(before); r.deleted[uid] == 0 {
			r.deleted[uid], r.deletedAt[q.URL.Path] = r.clock, uid
		}
	case q.write && object.Annotation(decode(string(answer)), rev) == revNew:
		r.written[q.URL.Path] = true
		r.created[q.URL.Path] = r.created[q.URL.Path] || status == http.StatusCreated
	}
}

// deeds are what the other writer does, in their proportions.
var deeds = []string{"annotates", "annotates", "overwrites", "sets status", "protects", "adds to", "adds to", "protects a dependent", "recreates", "recreates", "deletes"}

// meddle has the other writer act just before a request, mostly on that request's object.
func (r *run) meddle(q *request, random *rand.Rand) {
	r.turn.Lock()
	defer r.turn.Unlock()
	objects := slices.Concat(r.before, r.after)
	model := objects[random.IntN(len(objects))]
	if i := slices.IndexFunc(objects, func(o object.Object) bool { return pathOf(o) == q.URL.Path }); i >= 0 && random.IntN(4) > 0 {
		model = objects[i]
	}
	deed := deeds[random.IntN(len(deeds))]
	r.clock++
	if r.act(deed, model) {
		r.logf("the other writer %s %s", deed, object.RefOf(model))
		r.deeds[deed]++
	}
}

// act reports whether the deed could be done.
func (r *run) act(deed string, model object.Object) bool {
	a, at, mark := r.site.api(), pathOf(model), fmt.Sprint("mark-", r.clock)
	status, live := a.call(http.MethodGet, at, nil)
	exists, isNamespace := status == http.StatusOK, model["kind"] == "Namespace"
	if object.Terminating(live) || !exists && deed != "recreates" {
		return false
	}
	set := func(o object.Object, holder, field, key, value string) bool {
		status, now := a.call(http.MethodPatch, pathOf(o), metadata(field, key, value))
		if status == http.StatusOK {
			r.facts = append(r.facts, fact{now, field, key, value, r.clock, holder})
		}
		return status == http.StatusOK
	}
	create := func(o object.Object, holder string) bool {
		status, now := a.call(http.MethodPost, path.Dir(pathOf(o)), with(o, "annotations", object.Object{rev: revTheirs, mark: "x"}))
		if status == http.StatusCreated {
			r.facts = append(r.facts, fact{now, "annotations", mark, "x", r.clock, holder}, fact{now, "annotations", rev, revTheirs, r.clock, holder})
		}
		return status == http.StatusCreated
	}
	switch deed {
	case "annotates":
		return set(live, r.container, "annotations", mark, "x")
	case "overwrites":
		return set(live, r.container, "annotations", rev, revTheirs)
	case "protects":
		return set(live, r.container, "labels", kinds.ProtectLabel, "true")
	case "protects a dependent":
		return r.dependent != nil && r.deleted[r.ownerUID] == 0 && set(r.dependent, r.ownerUID, "labels", kinds.ProtectLabel, "true")
	case "sets status":
		status, _ = a.call(http.MethodPatch, at+"/status", object.Object{"status": object.Object{"replicas": r.clock}})
		return status == http.StatusOK && !isNamespace
	case "adds to":
		if r.container != "" || isNamespace {
			return create(configMap(r.namespace, mark), r.container)
		}
		return create(ownedBy(configMap(r.namespace, mark), live), object.UID(live))
	}
	if isNamespace {
		return false
	}
	if exists {
		if status, _ = a.call(http.MethodDelete, at, nil); status != http.StatusOK {
			return false
		}
		r.removed[object.UID(live)], r.removed[at] = true, true
	}
	return deed == "deletes" || create(decode(object.JSON(model)), r.container)
}

// unforeseeable reports whether a fact came about after belay's last look at what goes with its holder.
// Kubernetes has no precondition for that. There must have been a look after the plan all the same.
func (r *run) unforeseeable(f fact) bool {
	between := func(from, to int) bool {
		return slices.ContainsFunc(r.looks, func(at int) bool { return from < at && at < to })
	}
	return r.deleted[f.holder] > 0 && r.deleted[object.UID(f.of)] == 0 && r.asked > 0 && between(r.asked, f.at) && !between(f.at, r.deleted[f.holder])
}
