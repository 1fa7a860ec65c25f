package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that kubectl has
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/belay-k8s/belay"
	"github.com/belay-k8s/belay/internal/render"
)

// app is what every command shares: the terminal and the connection flags.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	progress       *render.Progress // nil unless standard error is a terminal

	kube        *genericclioptions.ConfigFlags
	verbose     bool
	concurrency int
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, kube: genericclioptions.NewConfigFlags(true)}
	cache := ""
	if dir, err := os.UserCacheDir(); err == nil {
		cache = filepath.Join(dir, "belay")
	}
	a.kube.CacheDir = &cache
	if width := terminalWidth(stderr); width > 0 && os.Getenv("TERM") != "dumb" {
		a.progress = render.NewProgress(stderr, width)
	}
	return a
}

func (a *app) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	a.kube.AddFlags(flags)
	flags.Lookup("cache-dir").Usage = `Folder for cached schemas, or "" for none`
	flags.Lookup("namespace").Usage = "Namespace for objects that name none"
	flags.Lookup("request-timeout").Usage = "How long to wait for one answer; 0 means a minute"
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "Print each request to standard error, without headers or bodies")
}

// restConfig returns the connection that the flags and the kubeconfig describe, or the pod's own.
func (a *app) restConfig() (*rest.Config, error) {
	config, err := a.kube.ToRawKubeConfigLoader().ClientConfig()
	// Where nothing names a server, kubectl's flags fall back on a port of this machine.
	if clientcmd.IsEmptyConfig(err) || err == nil && config.Host == "http://localhost:8080" && *a.kube.APIServer == "" && !a.namesServer(config.Host) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG or pass --kubeconfig; only plan and diff can do without, with --sandbox or --from")
	}
	if err != nil {
		return nil, fmt.Errorf("the kubeconfig is not usable: %w", err)
	}
	config.UserAgent = "belay/" + version()
	config.DisableCompression = config.DisableCompression || *a.kube.DisableCompression
	if a.verbose {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return requestLog{next, a} })
	}
	return config, nil
}

func (a *app) namesServer(server string) bool {
	raw, err := a.kube.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return false
	}
	for _, cluster := range raw.Clusters {
		if cluster.Server == server {
			return true
		}
	}
	return false
}

// client returns a client for the configured cluster.
func (a *app) client() (*belay.Client, error) {
	config, err := a.restConfig()
	if err != nil {
		return nil, err
	}
	return a.clientFor(config)
}

// clientFor returns a client for config, which is nil for planning in the sandbox alone.
func (a *app) clientFor(config *rest.Config) (*belay.Client, error) {
	options := belay.Options{Namespace: a.namespace(), Concurrency: a.concurrency, CacheDir: *a.kube.CacheDir}
	if a.progress != nil {
		options.Progress = func(p belay.Progress) { a.progress.Update(p.Phase, p.Done, p.Total, p.Current) }
	}
	return belay.NewClient(config, options)
}

// namespace returns that of -n or the current context, or "default".
func (a *app) namespace() string {
	if *a.kube.Namespace != "" {
		return *a.kube.Namespace
	}
	if namespace, _, err := a.kube.ToRawKubeConfigLoader().Namespace(); err == nil {
		return namespace
	}
	return "default"
}

// clusterLabel names the cluster as the user chose it.
func (a *app) clusterLabel() string {
	raw, _ := a.kube.ToRawKubeConfigLoader().RawConfig() // a pod has no kubeconfig
	return cmp.Or(*a.kube.APIServer, *a.kube.ClusterName, *a.kube.Context, raw.CurrentContext, "this cluster")
}
