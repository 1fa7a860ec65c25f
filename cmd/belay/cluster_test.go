package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/belay-k8s/belay/internal/sandbox"
	"github.com/belay-k8s/belay/internal/testenv"
)

// crd KIND FILE defines a kind with the file's schema for its spec, and fills in ${GROUP}.
func (s *script) crd(args []string) {
	schema, err := yaml.YAMLToJSON([]byte(s.ReadFile(args[1])))
	s.Check(err)
	group := testenv.InstallCRD(s.t, args[0], string(schema)).Group
	s.Setenv("GROUP", group)
	s.Check(fillIn(s.Getenv("WORK"), "GROUP", group))
}

// mutate RESOURCE OPERATIONS PATH VALUE... adds a webhook that sets these fields. The value "fresh" differs on each call.
func (s *script) mutate(args []string) {
	fields := s.fields(args[2:])
	var calls atomic.Int64
	testenv.Mutating(s.t, s.Getenv("NS"), args[0], strings.Split(args[1], ","), func(_ *admissionv1.AdmissionRequest, object map[string]any) {
		changed := object
		for _, f := range fields {
			if f.value == "fresh" {
				f.value = fmt.Sprint("call-", calls.Add(1))
			}
			changed = with(changed, []field{f})
		}
		for key := range object {
			if _, kept := changed[key]; !kept {
				delete(object, key)
			}
		}
		maps.Copy(object, changed)
	})
}

// deny RESOURCE OPERATIONS PATH VALUE MESSAGE adds a webhook that refuses objects with that value.
// A deletion is judged by the stored object.
func (s *script) deny(args []string) {
	f := s.fields(args[2:4])[0]
	testenv.Validating(s.t, s.Getenv("NS"), args[0], strings.Split(args[1], ","), func(request *admissionv1.AdmissionRequest) error {
		var object map[string]any
		if err := kjson.Unmarshal([]byte(cmp.Or(string(request.Object.Raw), string(request.OldObject.Raw))), &object); err != nil {
			return err
		}
		if asJSON(lookUp(object, f.path)) == asJSON(f.value) {
			return errors.New(args[4])
		}
		return nil
	})
}

// identity VARIABLE VERBS [NAMESPACE] makes a user for --as, who has only these verbs, there or everywhere.
func (s *script) identity(args []string) {
	rule := rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: strings.Split(args[1], ",")}
	s.Setenv(args[0], testenv.User(s.t, strings.Join(args[2:], ""), rule).Impersonate.UserName)
}

// seeded FILE points $KUBECONFIG at another cluster, which holds the file's objects with their uids and owners.
func (s *script) seeded(args []string) {
	server, err := sandbox.Start(s.t.Context(), sandbox.Options{Binary: testenv.Binary(s.t), Offline: true})
	s.Check(err)
	s.Defer(server.Stop)
	var items []sandbox.Item
	for _, object := range s.documents(args[0]) {
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		items = append(items, sandbox.Item{Group: resource.Group, Resource: resource.Resource, Object: object.Object})
	}
	refused, err := server.Seed(s.t.Context(), items)
	s.Check(err)
	if len(refused) > 0 {
		s.Fatalf("not seeded: %v", refused)
	}
	s.Setenv("KUBECONFIG", server.Kubeconfig)
}

// serve offers the scenario's folder at $URL. $CLOSED is an address of the test's own where nothing listens.
func (s *script) serve([]string) {
	server := httptest.NewServer(http.FileServer(http.Dir(s.Getenv("WORK"))))
	s.Defer(server.Close)
	// The near end of a connection keeps its port from other programs, and accepts nothing.
	connection, err := net.Dial("tcp", server.Listener.Addr().String())
	s.Check(err)
	s.Defer(func() { connection.Close() })
	s.Setenv("URL", server.URL)
	s.Setenv("CLOSED", connection.LocalAddr().String())
}
