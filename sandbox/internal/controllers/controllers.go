// Package controllers runs the parts of kube-controller-manager that deletion, RBAC and quotas need.
package controllers

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	quota "k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/clusterroleaggregation"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	"k8s.io/kubernetes/pkg/controller/namespace"
	"k8s.io/kubernetes/pkg/controller/resourcequota"
	"k8s.io/kubernetes/pkg/controller/volume/pvcprotection"
	"k8s.io/kubernetes/pkg/controller/volume/pvprotection"
	quotainstall "k8s.io/kubernetes/pkg/quota/v1/install"
)

// These are kube-controller-manager's defaults.
const (
	resyncPeriod    = 5 * time.Minute
	discoveryPeriod = 30 * time.Second
)

// manager holds what the controllers share.
type manager struct {
	client   kubernetes.Interface
	metadata metadata.Interface
	typed    informers.SharedInformerFactory
	untyped  metadatainformer.SharedInformerFactory
	started  chan struct{}
}

// Start starts the controllers, which run until ctx ends.
func Start(ctx context.Context, config *rest.Config) error {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.UserAgent = "kube-controller-manager" // The name that their writes have in managedFields.
	config.ContentType = "application/vnd.kubernetes.protobuf"
	client, clientErr := kubernetes.NewForConfig(config)
	metadataClient, metadataErr := metadata.NewForConfig(config)
	if err := errors.Join(clientErr, metadataErr); err != nil {
		return err
	}
	m := manager{
		client:   client,
		metadata: metadataClient,
		typed:    informers.NewSharedInformerFactory(client, 0),
		untyped:  metadatainformer.NewSharedInformerFactory(metadataClient, 0),
		started:  make(chan struct{}),
	}
	m.startNamespaces(ctx)
	go clusterroleaggregation.NewClusterRoleAggregation(m.typed.Rbac().V1().ClusterRoles(), client.RbacV1()).Run(ctx, 5)
	if err := errors.Join(m.startCollector(ctx), m.startVolumeProtection(ctx), m.startQuotas(ctx)); err != nil {
		return err
	}
	m.typed.Start(ctx.Done())
	m.untyped.Start(ctx.Done())
	close(m.started)
	return nil
}

func (m manager) startNamespaces(ctx context.Context) {
	namespaces := namespace.NewNamespaceController(ctx, m.client, m.metadata,
		m.client.Discovery().ServerPreferredNamespacedResources, m.typed.Core().V1().Namespaces(),
		resyncPeriod, corev1.FinalizerKubernetes)
	go namespaces.Run(ctx, 10)
}

func (m manager) startCollector(ctx context.Context) error {
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(m.client.Discovery()))
	collector, err := garbagecollector.NewGarbageCollector(ctx, m.client, m.metadata, mapper,
		garbagecollector.DefaultIgnoredResources(), informerfactory.NewInformerFactory(m.typed, m.untyped), m.started)
	if err != nil {
		return err
	}
	discovery, err := newPacedDiscovery(m.client.Discovery(), m.untyped)
	if err != nil {
		return err
	}
	go collector.Run(ctx, 20, discoveryPeriod)
	go collector.Sync(ctx, discovery, eagerPeriod)
	return nil
}

func (m manager) startVolumeProtection(ctx context.Context) error {
	core, logger := m.typed.Core().V1(), klog.FromContext(ctx)
	claims, claimsErr := pvcprotection.NewPVCProtectionController(logger, core.PersistentVolumeClaims(), core.Pods(), m.client)
	volumes, volumesErr := pvprotection.NewPVProtectionController(logger, core.PersistentVolumes(), m.client)
	if err := errors.Join(claimsErr, volumesErr); err != nil {
		return err
	}
	go claims.Run(ctx, 1)
	go volumes.Run(ctx, 1)
	return nil
}

func (m manager) startQuotas(ctx context.Context) error {
	config, err := quotainstall.NewQuotaConfigurationForControllers(quota.ListerFuncForResourceFunc(m.typed.ForResource), m.typed)
	if err != nil {
		return err
	}
	discover := m.client.Discovery().ServerPreferredNamespacedResources
	quotas, err := resourcequota.NewController(ctx, &resourcequota.ControllerOptions{
		QuotaClient:               m.client.CoreV1(),
		ResourceQuotaInformer:     m.typed.Core().V1().ResourceQuotas(),
		InformerFactory:           informerfactory.NewInformerFactory(m.typed, m.untyped),
		InformersStarted:          m.started,
		DiscoveryFunc:             discover,
		Registry:                  quota.NewRegistry(config.Evaluators()),
		IgnoredResourcesFunc:      config.IgnoredResources,
		UpdateFilter:              quotainstall.DefaultUpdateFilter(),
		ResyncPeriod:              controller.StaticResyncPeriodFunc(resyncPeriod),
		ReplenishmentResyncPeriod: controller.NoResyncPeriodFunc,
	})
	if err != nil {
		return err
	}
	go quotas.Run(ctx, 5)
	go quotas.Sync(ctx, discover, discoveryPeriod)
	return nil
}
