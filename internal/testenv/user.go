package testenv

import (
	"context"
	"errors"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

// User returns the configuration of a new identity that has only these rights in the namespace, or
// everywhere if that is "". The rights are in effect when it returns.
func User(t testing.TB, namespace string, rules ...rbacv1.PolicyRule) *rest.Config {
	t.Helper()
	ctx, client, name := context.Background(), typed(t), unique("user")
	// A right to a resource that does not exist shows when the role is in effect, whatever the other rules are.
	marker := rbacv1.PolicyRule{APIGroups: []string{"testenv.example.com"}, Resources: []string{name}, Verbs: []string{"get"}}
	named := metav1.ObjectMeta{Name: name}
	role := &rbacv1.ClusterRole{ObjectMeta: named, Rules: append([]rbacv1.PolicyRule{marker}, rules...)}
	_, err := client.RbacV1().ClusterRoles().Create(ctx, role, metav1.CreateOptions{})
	must(t, err)

	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}}
	ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: name}
	if namespace == "" {
		binding := &rbacv1.ClusterRoleBinding{ObjectMeta: named, Subjects: subjects, RoleRef: ref}
		_, err = client.RbacV1().ClusterRoleBindings().Create(ctx, binding, metav1.CreateOptions{})
	} else {
		binding := &rbacv1.RoleBinding{ObjectMeta: named, Subjects: subjects, RoleRef: ref}
		_, err = client.RbacV1().RoleBindings(namespace).Create(ctx, binding, metav1.CreateOptions{})
	}
	must(t, err)

	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: name,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Group: marker.APIGroups[0], Resource: name, Verb: "get",
		},
	}}
	eventually(t, "the rights of "+name, func(ctx context.Context) error {
		answer, err := client.AuthorizationV1().SubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
		if err == nil && !answer.Status.Allowed {
			return errors.New("they are denied")
		}
		return err
	})
	config := Config(t)
	config.Impersonate = rest.ImpersonationConfig{UserName: name}
	return config
}
