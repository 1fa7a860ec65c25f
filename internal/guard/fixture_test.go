package guard

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
)

// running is a guard on a loopback port.
type running struct {
	address string
	certDir string
	ca      []byte
	log     logBuffer
	stop    func() error // returns what Serve did
}

func startGuard(t *testing.T, config *rest.Config) *running {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	g := &running{address: listener.Addr().String(), certDir: t.TempDir()}
	g.ca = writeCertificate(t, g.certDir)

	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		done <- Serve(ctx, listener, Options{Cluster: config, CertDir: g.certDir, Log: slog.New(slog.NewJSONHandler(&g.log, nil))})
	}()
	g.stop = sync.OnceValue(func() error {
		cancel()
		return <-done
	})
	t.Cleanup(func() { check(t, g.stop()) })
	return g
}

func (g *running) url() string { return "https://" + g.address }

func writeCertificate(t *testing.T, dir string) []byte {
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	check(t, err)
	check(t, os.WriteFile(filepath.Join(dir, "tls.crt"), certPEM, 0o600))
	check(t, os.WriteFile(filepath.Join(dir, "tls.key"), keyPEM, 0o600))
	return certPEM
}

// trusting returns a client that makes a new connection for each request.
func trusting(ca []byte) *http.Client {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
}

func (g *running) get(t *testing.T, path string) string {
	t.Helper()
	response, err := trusting(g.ca).Get(g.url() + path)
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("GET %s: %s: %s", path, response.Status, body)
	}
	return string(body)
}

// guarded starts and registers a guard that has only the rights which the install gives it.
func guarded(t *testing.T) (*cluster, *running) {
	c := newCluster(t)
	g := startGuard(t, c.asGuard())
	c.register(g)
	return c, g
}

// installed returns the objects of the install by kind.
func installed(t *testing.T) map[string]*unstructured.Unstructured {
	stream, err := Install("example.com/belay:v1", nil)
	check(t, err)
	byKind := map[string]*unstructured.Unstructured{}
	for _, u := range decode(t, stream) {
		byKind[u.GetKind()] = u
	}
	return byKind
}

// asGuard stores the install's Namespace, account and RBAC, and acts as that account.
func (c *cluster) asGuard() *rest.Config {
	objects := installed(c.t)
	for _, kind := range []string{"Namespace", "ServiceAccount", "ClusterRole", "ClusterRoleBinding"} {
		_, err := c.apply(objects[kind])
		check(c.t, err)
	}
	config := c.as("system:serviceaccount:belay-guard:belay-guard")
	eventually(c.t, "the binding holds", func() bool {
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Nodes().List(c.t.Context(), metav1.ListOptions{})
		return err == nil
	})
	return config
}

func (c *cluster) as(user string) *rest.Config {
	config := rest.CopyConfig(c.config)
	config.Impersonate.UserName = user
	return config
}

func (c *cluster) register(g *running) {
	stream, err := Registration(g.url(), g.ca)
	check(c.t, err)
	c.activate(decode(c.t, stream)[0])
}

// registerAsInstalled uses the install's registration, with g's address in place of the Service.
func (c *cluster) registerAsInstalled(g *running) {
	registration := installed(c.t)["ValidatingWebhookConfiguration"]
	for _, webhook := range registration.Object["webhooks"].([]any) {
		webhook.(map[string]any)["clientConfig"] = map[string]any{"url": g.url(), "caBundle": base64.StdEncoding.EncodeToString(g.ca)}
	}
	c.activate(registration)
}

// activate stores a registration for the length of the test, and waits for the server to use it.
func (c *cluster) activate(registration *unstructured.Unstructured) {
	canary := c.create("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: canary}}")
	check(c.t, canary.protect())
	stored, err := c.apply(registration)
	check(c.t, err)
	c.t.Cleanup(func() {
		check(c.t, stored.delete())
		eventually(c.t, "the registration is out of use", func() bool { return canary.delete() == nil })
	})
	eventually(c.t, "the registration is in use", func() bool { return canary.delete(metav1.DryRunAll) != nil })
}

type logBuffer struct {
	mu    sync.Mutex
	lines bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.lines.Write(p)
}

// find returns the last record with that value under that key, or nil.
func (b *logBuffer) find(t *testing.T, key, value string) map[string]any {
	b.mu.Lock()
	defer b.mu.Unlock()
	var found map[string]any
	for line := range bytes.Lines(b.lines.Bytes()) {
		var record map[string]any
		check(t, json.Unmarshal(line, &record))
		if record[key] == value {
			found = record
		}
	}
	return found
}
