package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"regexp"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/belay-k8s/belay/bench/internal/workload"
)

var (
	namespaces   = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	workloadName = regexp.MustCompile(`^` + workload.NamePattern + `$`)
)

// A cluster is the harness's own way to the server, with no delay.
type cluster struct {
	config           *api.Config
	server           *url.URL
	address, version string
	objects          dynamic.Interface
	discovery        *discovery.DiscoveryClient
}

func openCluster(kubeconfig string) (*cluster, error) {
	config, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(api.MinifyConfig(config), api.FlattenConfig(config)); err != nil {
		return nil, fmt.Errorf("%s: %w", kubeconfig, err)
	}
	rest, err := clientcmd.NewDefaultClientConfig(*config, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	rest.QPS = -1
	c := &cluster{config: config}
	if c.server, err = url.Parse(rest.Host); err != nil || rest.Proxy != nil || !isLoopback(c.server) {
		return nil, fmt.Errorf("%s is not a direct https address on loopback: the benchmark writes thousands of objects, so give it a throwaway cluster on this machine", rest.Host)
	}
	c.address = net.JoinHostPort(c.server.Hostname(), cmp.Or(c.server.Port(), "443"))
	if c.objects, err = dynamic.NewForConfig(rest); err != nil {
		return nil, err
	}
	if c.discovery, err = discovery.NewDiscoveryClientForConfig(rest); err != nil {
		return nil, err
	}
	version, err := c.discovery.ServerVersion()
	if err != nil {
		return nil, err
	}
	c.version = version.GitVersion
	return c, nil
}

func isLoopback(server *url.URL) bool {
	return server.Scheme == "https" && (server.Hostname() == "localhost" || net.ParseIP(server.Hostname()).IsLoopback())
}

// writeKubeconfig writes a kubeconfig that reaches the cluster at another address.
func (c *cluster) writeKubeconfig(path, address string) error {
	config, server := c.config.DeepCopy(), *c.server
	server.Host = address
	for _, entry := range config.Clusters {
		entry.Server = server.String()
		entry.TLSServerName = cmp.Or(entry.TLSServerName, c.server.Hostname())
	}
	return clientcmd.WriteToFile(*config, path)
}

func (c *cluster) createNamespace(ctx context.Context, prefix string) (string, error) {
	namespace, err := c.objects.Resource(namespaces).Create(ctx, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"generateName": prefix},
	}}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	return namespace.GetName(), nil
}

// stored is what the checks need of an object in the cluster.
type stored struct {
	resource        schema.GroupVersionResource
	marker, version string
}

// read returns the workload's objects in a namespace, by name.
func (c *cluster) read(ctx context.Context, namespace string) (map[string]stored, error) {
	objects := map[string]stored{}
	for _, resource := range workload.Resources {
		list, err := c.objects.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			if !workloadName.MatchString(item.GetName()) {
				continue
			}
			text, err := item.MarshalJSON()
			if err != nil {
				return nil, err
			}
			objects[item.GetName()] = stored{resource, string(workload.Marker.Find(text)), item.GetResourceVersion()}
		}
	}
	return objects, nil
}

// empty deletes the workload's objects, which also frees the Services' addresses.
// Unlike the deletion of a namespace, it is over when it returns.
func (c *cluster) empty(ctx context.Context, namespace string) error {
	objects, err := c.read(ctx, namespace)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for name, object := range objects {
		group.Go(func() error {
			return c.objects.Resource(object.resource).Namespace(namespace).Delete(ctx, name, metav1.DeleteOptions{})
		})
	}
	return group.Wait()
}

// deleteNamespace leaves the controller little to do during a run that follows at once.
func (c *cluster) deleteNamespace(ctx context.Context, namespace string) error {
	if err := c.empty(ctx, namespace); err != nil {
		return err
	}
	return c.objects.Resource(namespaces).Delete(ctx, namespace, metav1.DeleteOptions{})
}
