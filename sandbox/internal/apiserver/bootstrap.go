package apiserver

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/component-helpers/auth/rbac/reconciliation"
	scheduling "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	rbacstorage "k8s.io/kubernetes/pkg/registry/rbac/rest"
	schedulingstorage "k8s.io/kubernetes/pkg/registry/scheduling/rest"
	"k8s.io/kubernetes/plugin/pkg/auth/authorizer/rbac/bootstrappolicy"
)

// hurryBootstrap replaces the two start-up hooks that sleep for a second and then write one object at a time.
func hurryBootstrap(config *server.Config) error {
	config.DisabledPostStartHooks.Insert(rbacstorage.PostStartHookName, schedulingstorage.PostStartHookName)
	return config.AddPostStartHook("belay/bootstrap", func(ctx server.PostStartHookContext) error {
		client, err := kubernetes.NewForConfig(ctx.LoopbackClientConfig)
		if err != nil {
			return err
		}
		var group errgroup.Group
		group.SetLimit(8)
		for _, write := range bootstrapWrites(ctx, client) {
			group.Go(func() error { return persist(ctx, write) })
		}
		return group.Wait()
	})
}

// bootstrapWrites make or mend the roles, bindings and priority classes that every cluster has.
func bootstrapWrites(ctx context.Context, client kubernetes.Interface) []func() error {
	var writes []func() error
	rbac, namespaces := client.RbacV1(), client.CoreV1().Namespaces()
	addRole := func(role reconciliation.RuleOwner, modifier reconciliation.RuleOwnerModifier) {
		writes = append(writes, func() error {
			_, err := (&reconciliation.ReconcileRoleOptions{Role: role, Client: modifier, Confirm: true}).Run()
			return err
		})
	}
	addBinding := func(binding reconciliation.RoleBinding, modifier reconciliation.RoleBindingModifier) {
		writes = append(writes, func() error {
			_, err := (&reconciliation.ReconcileRoleBindingOptions{RoleBinding: binding, Client: modifier, Confirm: true}).Run()
			return err
		})
	}
	for _, role := range append(bootstrappolicy.ClusterRoles(), bootstrappolicy.ControllerRoles()...) {
		addRole(reconciliation.ClusterRoleRuleOwner{ClusterRole: &role}, reconciliation.ClusterRoleModifier{Client: rbac.ClusterRoles()})
	}
	for _, binding := range append(bootstrappolicy.ClusterRoleBindings(), bootstrappolicy.ControllerRoleBindings()...) {
		addBinding(reconciliation.ClusterRoleBindingAdapter{ClusterRoleBinding: &binding},
			reconciliation.ClusterRoleBindingClientAdapter{Client: rbac.ClusterRoleBindings()})
	}
	for _, roles := range bootstrappolicy.NamespaceRoles() {
		for _, role := range roles {
			addRole(reconciliation.RoleRuleOwner{Role: &role}, reconciliation.RoleModifier{Client: rbac, NamespaceClient: namespaces})
		}
	}
	for _, bindings := range bootstrappolicy.NamespaceRoleBindings() {
		for _, binding := range bindings {
			addBinding(reconciliation.RoleBindingAdapter{RoleBinding: &binding},
				reconciliation.RoleBindingClientAdapter{Client: rbac, NamespaceClient: namespaces})
		}
	}
	for _, class := range scheduling.SystemPriorityClasses() {
		writes = append(writes, func() error {
			_, err := client.SchedulingV1().PriorityClasses().Create(ctx, class, metav1.CreateOptions{})
			if apierrors.IsAlreadyExists(err) {
				return nil
			}
			return err
		})
	}
	return writes
}

// persist repeats a write that the starting server is not yet able to take.
func persist(ctx context.Context, write func() error) error {
	var last error
	_ = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, readyTimeout, true, func(context.Context) (bool, error) {
		last = write()
		return last == nil, nil
	})
	return last
}
