// Package testenv gives tests a real API server: one sandbox for a test package, and a namespace for each test.
package testenv

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/internal/sandbox"
)

// shared is the package's cluster. Its server is nil until first use, and for a cluster from outside.
var shared struct {
	sync.Mutex
	server     *sandbox.Server
	config     *rest.Config
	kubeconfig string
}

// Main is a TestMain: it runs the tests and stops the package's sandbox.
// It sets $BELAY_SANDBOX, so that code under test which starts a sandbox of its own finds the program.
func Main(m *testing.M) {
	if os.Getenv("BELAY_SANDBOX") == "" {
		path, err := build()
		if err = errors.Join(err, os.Setenv("BELAY_SANDBOX", path)); err != nil {
			fmt.Fprintln(os.Stderr, "testenv:", err)
			os.Exit(1)
		}
	}
	status := m.Run()
	Stop()
	os.Exit(status)
}

// Stop stops the package's sandbox, if it was started.
func Stop() {
	shared.Lock()
	defer shared.Unlock()
	if shared.server != nil {
		shared.server.Stop()
	}
	shared.server, shared.config, shared.kubeconfig = nil, nil, ""
}

// Config returns a copy of the administrator's configuration for the package's cluster. That is a
// sandbox started on first use, or the throwaway cluster on loopback that $BELAY_TEST_KUBECONFIG names.
func Config(t testing.TB) *rest.Config {
	t.Helper()
	config, _ := cluster(t)
	return rest.CopyConfig(config)
}

// Kubeconfig returns the path of the kubeconfig for the package's cluster.
func Kubeconfig(t testing.TB) string {
	t.Helper()
	_, kubeconfig := cluster(t)
	return kubeconfig
}

func cluster(t testing.TB) (*rest.Config, string) {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.config != nil {
		return shared.config, shared.kubeconfig
	}
	if path := os.Getenv("BELAY_TEST_KUBECONFIG"); path != "" {
		config, err := sandbox.LoadConfig(path)
		must(t, err)
		must(t, requireLoopback(config.Host))
		shared.config, shared.kubeconfig = config, path
	} else {
		server, err := sandbox.Start(context.Background(), sandbox.Options{Binary: Binary(t)})
		must(t, err)
		shared.server, shared.config, shared.kubeconfig = server, server.Config, server.Kubeconfig
	}
	return shared.config, shared.kubeconfig
}

// requireLoopback keeps the tests, which write and delete freely, away from a real cluster.
func requireLoopback(server string) error {
	address, err := url.Parse(server)
	if err != nil {
		return err
	}
	if ip, _ := netip.ParseAddr(address.Hostname()); !ip.IsLoopback() && address.Hostname() != "localhost" {
		return fmt.Errorf("BELAY_TEST_KUBECONFIG names %s: the tests run only against a throwaway cluster on loopback", server)
	}
	return nil
}

// Dynamic returns the administrator's dynamic client.
func Dynamic(t testing.TB) dynamic.Interface {
	t.Helper()
	client, err := dynamic.NewForConfig(Config(t))
	must(t, err)
	return client
}

func typed(t testing.TB) kubernetes.Interface {
	t.Helper()
	client, err := kubernetes.NewForConfig(Config(t))
	must(t, err)
	return client
}

// Namespace creates a namespace and returns its name. It stays until the cluster goes.
func Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: unique("test")}}
	_, err := typed(t).CoreV1().Namespaces().Create(context.Background(), namespace, metav1.CreateOptions{})
	must(t, err)
	return namespace.Name
}

func unique(prefix string) string { return prefix + "-" + rand.String(8) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("testenv: %v", err)
	}
}

// eventually fails the test unless check returns nil within a minute.
func eventually(t testing.TB, what string, check func(context.Context) error) {
	t.Helper()
	var last error
	err := wait.PollUntilContextTimeout(context.Background(), 10*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		last = check(ctx)
		return last == nil, nil
	})
	if err != nil {
		t.Fatalf("testenv: waiting for %s: %v", what, last)
	}
}
