package controllers

import (
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/tools/cache"
)

const (
	// eagerPeriod is the time between the garbage collector's looks at discovery after a CRD has changed.
	eagerPeriod = 500 * time.Millisecond
	// eagerLooks is how many follow each change, because discovery lags behind the CRD.
	eagerLooks = 4
)

// pacedDiscovery lets the garbage collector learn of a new CRD at once, and not at its next look
// half a minute later, yet costs an idle sandbox no more: it holds back its answer until a CRD changes.
type pacedDiscovery struct {
	discovery.ServerResourcesInterface
	changed   chan struct{}
	looksLeft int
}

func newPacedDiscovery(client discovery.ServerResourcesInterface, informers metadatainformer.SharedInformerFactory) (*pacedDiscovery, error) {
	d := &pacedDiscovery{ServerResourcesInterface: client, changed: make(chan struct{}, 1), looksLeft: 1}
	notify := func(any) {
		select {
		case d.changed <- struct{}{}:
		default:
		}
	}
	crds := informers.ForResource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	_, err := crds.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    notify,
		UpdateFunc: func(_, crd any) { notify(crd) },
		DeleteFunc: notify,
	})
	return d, err
}

func (d *pacedDiscovery) ServerPreferredResources() ([]*metav1.APIResourceList, error) {
	if d.looksLeft > 0 {
		d.looksLeft--
	} else {
		select {
		case <-d.changed:
			d.looksLeft = eagerLooks
		case <-time.After(discoveryPeriod):
		}
	}
	return d.ServerResourcesInterface.ServerPreferredResources()
}
