package main

import (
	"os"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"

	"github.com/belay-k8s/belay/internal/fieldpath"
	"github.com/belay-k8s/belay/internal/sandbox"
)

// resource returns a client for KIND[.GROUP] in the cluster of $KUBECONFIG and, if it has one, the namespace $NS.
// It shares no code with belay's own requests.
func (s *script) resource(kind string) dynamic.ResourceInterface {
	config, err := sandbox.LoadConfig(s.Getenv("KUBECONFIG"))
	s.Check(err)
	groups, err := restmapper.GetAPIGroupResources(discovery.NewDiscoveryClientForConfigOrDie(config))
	s.Check(err)
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	found, err := mapper.KindFor(schema.ParseGroupResource(strings.ToLower(kind)).WithVersion(""))
	s.Check(err)
	mapping, err := mapper.RESTMapping(found.GroupKind())
	s.Check(err)
	client := dynamic.NewForConfigOrDie(config).Resource(mapping.Resource)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return client
	}
	return client.Namespace(s.Getenv("NS"))
}

// object resolves KIND/NAME[/SUBRESOURCE].
func (s *script) object(ref string) (client dynamic.ResourceInterface, name string, subresource []string) {
	parts := strings.Split(ref, "/")
	if len(parts) < 2 {
		s.Fatalf("%s is not KIND/NAME", ref)
	}
	return s.resource(parts[0]), parts[1], parts[2:]
}

func (s *script) get(ref string) *unstructured.Unstructured {
	client, name, subresource := s.object(ref)
	object, err := client.Get(s.t.Context(), name, metav1.GetOptions{}, subresource...)
	s.Check(err)
	return object
}

func (s *script) documents(file string) []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for document := range strings.SplitSeq(s.ReadFile(file), "\n---\n") {
		object := &unstructured.Unstructured{}
		s.Check(yaml.Unmarshal([]byte(document), object))
		objects = append(objects, object)
	}
	return objects
}

// as MANAGER VERB ... is another writer: create FILE, apply FILE, set KIND/NAME PATH VALUE..., or delete KIND/NAME.
func (s *script) as(args []string) {
	ctx, manager, verb, target := s.t.Context(), args[0], args[1], args[2]
	switch verb {
	case "create", "apply":
		for _, object := range s.documents(target) {
			object.Object = with(object.Object, s.fields(args[3:]))
			s.Check(s.write(manager, verb, object))
		}
	case "set":
		client, _, subresource := s.object(target)
		object := s.get(target)
		object.Object = with(object.Object, s.fields(args[3:]))
		_, err := client.Update(ctx, object, metav1.UpdateOptions{FieldManager: manager, FieldValidation: "Strict"}, subresource...)
		s.Check(err)
	case "delete":
		client, name, _ := s.object(target)
		s.Check(client.Delete(ctx, name, metav1.DeleteOptions{}))
	default:
		s.Fatalf("%s is not create, apply, set or delete", verb)
	}
}

func (s *script) write(manager, verb string, object *unstructured.Unstructured) (err error) {
	client := s.resource(object.GroupVersionKind().GroupKind().String())
	if manager == "kubectl-client-side-apply" {
		lastApplied := fieldpath.Of("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
		object.Object = lastApplied.With(object.Object, asJSON(object.Object)+"\n")
	}
	if verb == "apply" {
		_, err = client.Apply(s.t.Context(), object.GetName(), object, metav1.ApplyOptions{FieldManager: manager, Force: true})
	} else {
		_, err = client.Create(s.t.Context(), object, metav1.CreateOptions{FieldManager: manager, FieldValidation: "Strict"})
	}
	return err
}

// live KIND/NAME [PATH VALUE]... checks that an object exists and has these fields.
func (s *script) live(args []string) { s.expect(s.get(args[0]).Object, args[1:]) }

// gone KIND/NAME... checks that the objects do not exist.
func (s *script) gone(refs []string) {
	for _, ref := range refs {
		client, name, _ := s.object(ref)
		if _, err := client.Get(s.t.Context(), name, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			s.Check(err)
			s.Fatalf("%s exists", ref)
		}
	}
}

// remember VARIABLE KIND/NAME PATH keeps a live value, as JSON.
func (s *script) remember(args []string) {
	value := lookUp(s.get(args[1]).Object, s.path(args[2]))
	if value == absent {
		s.Fatalf("%s has no %s", args[1], args[2])
	}
	s.Setenv(args[0], asJSON(value))
}

// export KIND/NAME FILE writes what kubectl get -o yaml --show-managed-fields prints.
func (s *script) export(args []string) {
	text, err := yaml.Marshal(s.get(args[0]).Object)
	s.Check(err)
	s.Check(os.WriteFile(s.MkAbs(args[1]), text, 0o600))
}
