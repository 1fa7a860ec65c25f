package seed

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"

	registration "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"

	"github.com/belay-k8s/belay/sandbox/internal/peek"
)

// policyPlugin is the admission plugin for validating or for mutating policies.
type policyPlugin interface {
	// settle returns once the plugin enforces the policies, bindings and params that etcd holds.
	settle(context.Context, *Seeder) error
}

type policies[P, B runtime.Object, E generic.Evaluator] struct {
	policyResource, bindingResource string
	policyAccessor                  func(P) generic.PolicyAccessor
	bindingAccessor                 func(B) generic.BindingAccessor
	source                          generic.Source[generic.PolicyHook[P, B, E]]
	// schemas is the mutating plugin's copy of OpenAPI, which it renews every five seconds.
	schemas patch.TypeConverterManager
}

// policyPlugins leaves out a plugin that the emulated release does not have.
func policyPlugins(plugins map[string]admission.Interface) ([]policyPlugin, error) {
	var found []policyPlugin
	if plugin, ok := plugins[validating.PluginName].(*validating.Plugin); ok {
		source, err := peek.Field[generic.Source[validating.PolicyHook]](plugin.Plugin, "source")
		if err != nil {
			return nil, err
		}
		found = append(found, policies[*validating.Policy, *validating.PolicyBinding, validating.Validator]{
			policyResource: "validatingadmissionpolicies", bindingResource: "validatingadmissionpolicybindings",
			policyAccessor:  validating.NewValidatingAdmissionPolicyAccessor,
			bindingAccessor: validating.NewValidatingAdmissionPolicyBindingAccessor,
			source:          *source,
		})
	}
	if plugin, ok := plugins[mutating.PluginName].(*mutating.Plugin); ok {
		source, sourceErr := peek.Field[generic.Source[mutating.PolicyHook]](plugin.Plugin, "source")
		dispatcher, dispatcherErr := peek.Field[generic.Dispatcher[mutating.PolicyHook]](plugin.Plugin, "dispatcher")
		if err := errors.Join(sourceErr, dispatcherErr); err != nil || *source == nil {
			return found, err
		}
		schemas, err := peek.Field[patch.TypeConverterManager](*dispatcher, "typeConverterManager")
		if err != nil {
			return nil, err
		}
		found = append(found, policies[*mutating.Policy, *mutating.PolicyBinding, mutating.PolicyEvaluator]{
			policyResource: "mutatingadmissionpolicies", bindingResource: "mutatingadmissionpolicybindings",
			policyAccessor:  mutating.NewMutatingAdmissionPolicyAccessor,
			bindingAccessor: mutating.NewMutatingAdmissionPolicyBindingAccessor,
			source:          *source, schemas: *schemas,
		})
	}
	return found, nil
}

func (p policies[P, B, E]) settle(ctx context.Context, s *Seeder) error {
	var renewMapper sync.Once
	err := await(ctx, func(ctx context.Context) error {
		want, err := p.stored(ctx, s)
		if err != nil {
			return err
		}
		hooks, got := p.source.Hooks(), map[string]string{}
		for _, hook := range hooks {
			for name, revision := range revisionsOf(hook.Bindings) {
				got[name] = revision + " " + any(hook.Policy).(interface{ GetResourceVersion() string }).GetResourceVersion()
			}
		}
		if !maps.Equal(want, got) {
			return fmt.Errorf("%s are not yet compiled", p.policyResource)
		}
		for _, hook := range hooks {
			if err := p.paramsInEffect(ctx, s, hook, &renewMapper); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && p.schemas != nil && len(p.source.Hooks()) > 0 {
		// With a context that has ended, Run renews the schemas once and returns.
		ended, cancel := context.WithCancel(ctx)
		cancel()
		p.schemas.Run(ended)
	}
	return err
}

// stored maps the name of each binding that the plugin will act on to its revision and its policy's.
func (p policies[P, B, E]) stored(ctx context.Context, s *Seeder) (map[string]string, error) {
	allPolicies, policiesErr := listInEffect[P](ctx, s, p.policyResource)
	bindings, bindingsErr := listInEffect[B](ctx, s, p.bindingResource)
	policyRevisions, bindingRevisions := revisionsOf(allPolicies), revisionsOf(bindings)
	for _, policy := range allPolicies {
		if _, err := p.paramKind(policy); err != nil {
			delete(policyRevisions, p.policyAccessor(policy).GetName())
		}
	}
	stored := map[string]string{}
	for _, binding := range bindings {
		accessor := p.bindingAccessor(binding)
		if revision, ok := policyRevisions[accessor.GetPolicyName().Name]; ok {
			stored[accessor.GetName()] = bindingRevisions[accessor.GetName()] + " " + revision
		}
	}
	return stored, errors.Join(policiesErr, bindingsErr)
}

func listInEffect[T any](ctx context.Context, s *Seeder, name string) ([]T, error) {
	resource := registration.SchemeGroupVersion.WithResource(name)
	informer, err := s.server.Informers.ForResource(resource)
	if err != nil {
		return nil, err
	}
	var objects []T
	for _, object := range informer.Informer().GetStore().List() {
		objects = append(objects, object.(T))
	}
	return objects, s.matchesEtcd(ctx, resource.GroupResource(), revisionsOf(objects))
}

func (p policies[P, B, E]) paramKind(policy P) (schema.GroupVersionKind, error) {
	kind := p.policyAccessor(policy).GetParamKind()
	if kind == nil {
		return schema.GroupVersionKind{}, nil
	}
	version, err := schema.ParseGroupVersion(kind.APIVersion)
	return version.WithKind(kind.Kind), err
}

func (p policies[P, B, E]) paramsInEffect(ctx context.Context, s *Seeder, hook generic.PolicyHook[P, B, E], renewMapper *sync.Once) error {
	kind, err := p.paramKind(hook.Policy)
	if err != nil || kind.Empty() {
		return err
	}
	if hook.ParamInformer == nil {
		// The plugin would learn of a new CRD only within half a minute.
		renewMapper.Do(func() { meta.MaybeResetRESTMapper(hook.RESTMapper) })
	}
	mapping, err := hook.RESTMapper.RESTMapping(kind.GroupKind(), kind.Version)
	switch {
	case meta.IsNoMatchError(err):
		return nil // There is no such kind, and the policy's failurePolicy decides.
	case err != nil:
		return err
	case hook.ParamInformer == nil:
		return fmt.Errorf("params of kind %s are not yet watched", kind.Kind)
	}
	return s.cacheInEffect(ctx, mapping.Resource.GroupResource(), hook.ParamInformer.Informer())
}
