// Package apiserver puts together the real kube-apiserver and runs it.
package apiserver

import (
	"context"
	"net/http"

	extensions "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"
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
	"k8s.io/kubernetes/pkg/generated/openapi"

	"github.com/belay-k8s/belay/sandbox/internal/kubeversion"
)

// Server is an API server that is ready to run.
type Server struct {
	// Loopback is the server's own privileged client configuration.
	Loopback *rest.Config
	// Informers are the caches that admission and authorization read.
	Informers informers.SharedInformerFactory
	// Storage knows where each built-in resource lives in etcd.
	Storage storage.StorageFactory

	chain *aggregator.APIAggregator
}

// New builds the server. It blocks until etcd answers.
func New(ctx context.Context, o Options) (*Server, error) {
	run, err := o.upstream()
	if err != nil {
		return nil, err
	}
	opts, err := complete(ctx, run)
	if err != nil {
		return nil, err
	}
	config, err := o.configure(opts)
	if err != nil {
		return nil, err
	}
	completed, err := config.Complete()
	if err != nil {
		return nil, err
	}
	chain, err := app.CreateServerChain(completed)
	if err != nil {
		return nil, err
	}
	plane := config.KubeAPIs.ControlPlane
	return &Server{
		Loopback:  plane.Generic.LoopbackClientConfig,
		Informers: plane.VersionedInformers,
		Storage:   plane.StorageFactory,
		chain:     chain,
	}, nil
}

// configure takes the steps of app.NewConfig, which leaves no room to set the dialers between them.
func (o Options) configure(opts options.CompletedOptions) (*app.Config, error) {
	schemes := []*runtime.Scheme{legacyscheme.Scheme, extensions.Scheme, aggregatorscheme.Scheme}
	generic, caches, factory, err := controlplaneserver.BuildGenericConfig(opts.CompletedOptions, schemes,
		controlplane.DefaultAPIResourceConfigSource(), openapi.GetOpenAPIDefinitions, opts.InformerName)
	if err != nil {
		return nil, err
	}
	generic.EgressSelector = o.egress()
	generic.EffectiveVersion = linkedVersion{generic.EffectiveVersion}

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
func (s *Server) Run(ctx context.Context) error {
	prepared, err := s.chain.PrepareRun()
	if err != nil {
		return err
	}
	return prepared.Run(ctx)
}

// linkedVersion reports the version of the Kubernetes module in place of the linker's placeholders.
type linkedVersion struct{ compatibility.EffectiveVersion }

func (v linkedVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion, info.GitCommit = kubeversion.Linked(), ""
	return info
}
