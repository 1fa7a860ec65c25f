package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	policy "k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/server/egressselector"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"github.com/belay-k8s/belay/sandbox/internal/loopback"
	"github.com/belay-k8s/belay/sandbox/internal/state"
)

// Options say how to run the API server.
type Options struct {
	Listener    net.Listener
	Credentials state.Credentials
	// Scratch is a private folder for the files that the server's flags name.
	Scratch string
	// KubeVersion is the minor release to emulate.
	KubeVersion string
	DialEtcd    loopback.DialFunc
	// Offline turns off admission webhooks and every outgoing connection.
	Offline bool
}

// flags returns kube-apiserver's command line, and writes the files that it names.
func (o Options) flags() ([]string, error) {
	var errs []error
	file := func(name string, content []byte) string {
		path := filepath.Join(o.Scratch, name)
		errs = append(errs, os.WriteFile(path, content, 0o600))
		return path
	}
	signingKey := file("signing.key", o.Credentials.SigningKey)
	// No controller makes each namespace's default account, so that plugin would refuse every Pod.
	disabled := "ServiceAccount"
	if o.Offline {
		disabled += ",MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
	}
	flags := []string{
		"--emulated-version=" + o.KubeVersion,
		"--etcd-servers=http://127.0.0.1:2379", // Only a name: DialEtcd makes the connections.
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none",
		"--tls-cert-file=" + file("serving.crt", o.Credentials.Cert),
		"--tls-private-key-file=" + file("serving.key", o.Credentials.Key),
		"--token-auth-file=" + file("tokens.csv", []byte(o.Credentials.Token+",admin,admin,system:masters\n")),
		"--authorization-mode=RBAC",
		"--allow-privileged",
		"--service-account-key-file=" + signingKey,
		"--service-account-signing-key-file=" + signingKey,
		"--service-account-issuer=https://localhost",
		"--service-cluster-ip-range=10.96.0.0/16",
		"--disable-admission-plugins=" + disabled,
		"--enable-aggregator-routing",
		// A plan has no watchers to serve, and without the cache every read sees a seeded object at once.
		fmt.Sprint("--watch-cache=", !o.Offline),
	}
	return flags, errors.Join(errs...)
}

// upstream returns kube-apiserver's options before they are completed.
func (o Options) upstream() (*options.ServerRunOptions, error) {
	args, err := o.flags()
	if err != nil {
		return nil, err
	}
	if o.Offline {
		// Admission policies otherwise take effect on a timer of one second.
		policy.SetPolicyRefreshIntervalForTests(20 * time.Millisecond)
	}
	run := options.NewServerRunOptions()
	flags := pflag.NewFlagSet("kube-apiserver", pflag.ContinueOnError)
	for _, set := range run.Flags().FlagSets {
		flags.AddFlagSet(set)
	}
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	run.SecureServing.Listener = o.Listener
	run.SecureServing.BindPort = o.Listener.Addr().(*net.TCPAddr).Port
	run.Etcd.StorageConfig.Transport.EgressLookup = func(egressselector.NetworkContext) (utilnet.DialFunc, error) {
		return o.DialEtcd, nil
	}
	return run, run.GenericServerRunOptions.ComponentGlobalsRegistry.Set()
}

func complete(ctx context.Context, run *options.ServerRunOptions) (options.CompletedOptions, error) {
	completed, err := run.Complete(ctx)
	if err == nil {
		err = errors.Join(completed.Validate()...)
	}
	if err != nil {
		return completed, fmt.Errorf("kube-apiserver refuses its options: %w", err)
	}
	return completed, nil
}

// egress is the way out for webhooks, conversion, aggregated APIs, proxies and kubelet calls.
func (o Options) egress() *egressselector.EgressSelector {
	dial := loopback.Only(new(net.Dialer).DialContext)
	if o.Offline {
		dial = loopback.Never
	}
	return egressselector.NewEgressSelectorWithMap(map[egressselector.EgressType]utilnet.DialFunc{
		egressselector.ControlPlane: dial,
		egressselector.Cluster:      dial,
		egressselector.Etcd:         o.DialEtcd,
	})
}
