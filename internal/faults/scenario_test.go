//go:build unix

package faults

import "github.com/belay-k8s/belay/internal/object"

// The annotation rev tells whose content an object has.
const rev, revOld, revNew, revTheirs = "rev", "old", "new", "theirs"

// scenario is a starting state, and a command that leads away from it.
type scenario struct {
	// before is applied by belay. after is what the command leaves; the rest of before goes.
	before, after []object.Object
	// replaced names the objects that are deleted on the way.
	replaced []string
	// owner names an object that is given a dependent.
	owner string
	// args gets the input added, unless the command is edit or there is nothing after it.
	args []string
}

var setArgs = []string{"--prune", "--applyset", "shop"}

// scenarios are in the proportions in which they run. One with a namespace to make or delete is dear.
var scenarios = []string{
	"apply", "repair", "replace", "prune", "edit", "delete", "apply", "repair", "replace", "prune", "edit", "delete", "install",
	"apply", "repair", "replace", "prune", "edit", "delete", "apply", "repair", "replace", "prune", "edit", "delete", "namespace", "delete",
}

func newScenario(name, ns string) scenario {
	at := func(value string, objects ...object.Object) []object.Object {
		for _, o := range objects {
			with(o, "annotations", object.Object{rev: value})
		}
		return objects
	}
	web := func(app, spec string) object.Object { return workload("Deployment", ns, "web", app, spec) }
	account := func() object.Object { return build("v1", "ServiceAccount", ns, "robot", "") }
	namespace := func() object.Object { return build("v1", "Namespace", "", ns, "") }
	switch name {
	case "apply":
		return scenario{
			before: at(revOld, configMap(ns, "one"), web("a", "")), args: []string{"apply"},
			after: at(revNew, configMap(ns, "one"), configMap(ns, "two"), web("a", `"replicas": 3,`)),
		}
	case "repair":
		return scenario{before: at(revOld, web("a", "")), after: at(revNew, web("a", `"strategy": {"type": "Recreate"},`)), args: []string{"apply"}}
	case "replace":
		database := func(app string) object.Object { return workload("StatefulSet", ns, "db", app, "") }
		return scenario{
			before: at(revOld, web("a", ""), database("a")), after: at(revNew, web("b", ""), database("b")),
			replaced: []string{"web", "db"}, owner: "web", args: []string{"apply", "--replace"},
		}
	case "prune":
		return scenario{
			before: at(revOld, configMap(ns, "one"), configMap(ns, "two"), web("a", "")), after: at(revNew, configMap(ns, "one"), account()),
			owner: "web", args: append([]string{"apply"}, setArgs...),
		}
	case "edit":
		return scenario{before: at(revOld, web("a", "")), after: at(revNew, web("a", "")), args: []string{"edit", "deployment/web"}}
	case "delete":
		return scenario{before: at(revOld, configMap(ns, "one"), web("a", "")), owner: "web", args: []string{"delete", "configmap/one", "deployment/web"}}
	case "install":
		return scenario{after: at(revNew, namespace(), configMap(ns, "one"), account()), args: append([]string{"apply"}, setArgs...)}
	}
	return scenario{before: at(revOld, namespace(), configMap(ns, "one")), args: []string{"delete", "namespace/" + ns, "configmap/one"}}
}
