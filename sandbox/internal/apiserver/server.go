// Package apiserver puts together the real kube-apiserver and runs it.
package apiserver

import (
	"context"
	"net/http"
	"slices"

	extensions "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/storage"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/compatibility"
	aggregator "k8s.io/kube-aggregator/pkg/apiserver"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/controlplane"
	controlplaneserver "k8s.io/kubernetes/pkg/controlplane/apiserver"
	generated "k8s.io/kubernetes/pkg/generated/openapi"

	"github.com/belay-k8s/belay/sandbox/internal/kubeversion"
	"github.com/belay-k8s/belay/sandbox/internal/openapi"
)

// Server is an API server that is ready to run.
type Server struct {
	// Loopback is the server's own privileged client configuration.
	Loopback *rest.Config
	// Informers are the caches that admission and authorization read.
	Informers informers.SharedInformerFactory
	// Storage knows where each built-in resource lives in etcd.
	Storage storage.StorageFactory
	// Plugins are the admission plugins, by name.
	Plugins map[string]admission.Interface
	// CRDs is set only when offline.
	CRDs *CRDHandler

	chain *aggregator.APIAggregator
	run   func(context.Context) error
}

// New builds the server. It blocks until etcd answers.
func New(ctx context.Context, o Options) (*Server, error) {
	s := &Server{Plugins: map[string]admission.Interface{}}
	run, err := o.upstream()
	if err != nil {
		return nil, err
	}
	plugins := run.Admission.GenericAdmission
	plugins.Decorators = slices.Insert(plugins.Decorators, 0, admission.Decorator(admission.DecoratorFunc(s.notePlugin)))
	opts, err := complete(ctx, run)
	if err != nil {
		return nil, err
	}
	config, err := o.configure(opts)
	if err != nil {
		return nil, err
	}
	plane := config.KubeAPIs.ControlPlane
	s.Loopback, s.Informers, s.Storage = plane.Generic.LoopbackClientConfig, plane.VersionedInformers, plane.StorageFactory
	if err := hurryBootstrap(plane.Generic); err != nil {
		return nil, err
	}
	return s, s.assemble(config, o.Offline)
}

func (s *Server) notePlugin(plugin admission.Interface, name string) admission.Interface {
	s.Plugins[name] = plugin
	return plugin
}

// assemble makes the chain of servers: the aggregator, then the built-in APIs, then custom resources.
func (s *Server) assemble(config *app.Config, offline bool) error {
	kubeConfig, front := config.KubeAPIs.ControlPlane.Generic, config.Aggregator.GenericConfig
	kubeConfig.SkipOpenAPIInstallation = true
	overlay, filters := &openapi.Overlay{}, front.BuildHandlerChainFunc
	front.BuildHandlerChainFunc = func(api http.Handler, c *server.Config) http.Handler { return filters(overlay.Wrap(api), c) }

	completed, err := config.Complete()
	if err != nil {
		return err
	}
	if s.chain, err = app.CreateServerChain(completed); err != nil {
		return err
	}
	kube := s.chain.GenericAPIServer.NextDelegate().(*server.GenericAPIServer)
	overlay.Sources = []openapi.Source{openapi.Builtin(kube, kubeConfig)}
	prepared, err := s.chain.PrepareRun()
	if err != nil {
		return err
	}
	s.run = prepared.Run
	if !offline {
		return nil
	}
	custom := kube.NextDelegate().(*server.GenericAPIServer)
	if s.CRDs, err = crdHandlerOf(custom); err != nil {
		return err
	}
	// Without this service the controller that publishes CRDs on a timer does not start.
	custom.OpenAPIV3VersionedService = nil
	overlay.Sources = append(overlay.Sources, openapi.Custom(s.CRDs.Lister))
	return nil
}

// configure takes the steps of app.NewConfig, which leaves no room to set the dialers between them.
func (o Options) configure(opts options.CompletedOptions) (*app.Config, error) {
	schemes := []*runtime.Scheme{legacyscheme.Scheme, extensions.Scheme, aggregatorscheme.Scheme}
	generic, caches, factory, err := controlplaneserver.BuildGenericConfig(opts.CompletedOptions, schemes,
		controlplane.DefaultAPIResourceConfigSource(), generated.GetOpenAPIDefinitions, opts.InformerName)
	if err != nil {
		return nil, err
	}
	generic.EgressSelector = o.egress()
	generic.EffectiveVersion = linkedVersion{generic.EffectiveVersion}
	generic.LoopbackClientConfig.UserAgent = "kube-apiserver" // The name that its own writes have in managedFields.
	openapi.ShareDefinitions(generic.OpenAPIConfig)

	kube, resolver, initializers, err := app.CreateKubeAPIServerConfig(opts, generic, caches, factory)
	if err != nil {
		return nil, err
	}
	config := &app.Config{Options: opts, KubeAPIs: kube}
	proxy := kube.ControlPlane.ProxyTransport
	conversion := webhook.NewDefaultAuthenticationInfoResolverWrapper(proxy, generic.EgressSelector,
		generic.LoopbackClientConfig, generic.TracerProvider)
	config.ApiExtensions, err = controlplaneserver.CreateAPIExtensionsConfig(*generic, caches, initializers,
		opts.CompletedOptions, opts.MasterCount, resolver, conversion)
	if err != nil {
		return nil, err
	}
	config.Aggregator, err = controlplaneserver.CreateAggregatorConfig(*generic, opts.CompletedOptions, caches,
		resolver, proxy, kube.ControlPlane.PeerProxy, initializers)
	return config, err
}

// Handle serves a path of the sandbox's own, behind the server's authentication and authorization.
func (s *Server) Handle(path string, handler http.Handler) {
	s.chain.GenericAPIServer.Handler.NonGoRestfulMux.UnlistedHandle(path, handler)
}

// Run serves until ctx ends.
func (s *Server) Run(ctx context.Context) error { return s.run(ctx) }

// linkedVersion reports the version of the Kubernetes module in place of the linker's placeholders.
type linkedVersion struct{ compatibility.EffectiveVersion }

func (v linkedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion, info.GitCommit = kubeversion.Linked(), ""
	return info
}
