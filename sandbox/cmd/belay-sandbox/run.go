package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/rest"

	"github.com/belay-k8s/belay/sandbox/internal/apiserver"
	"github.com/belay-k8s/belay/sandbox/internal/controllers"
	"github.com/belay-k8s/belay/sandbox/internal/kubeversion"
	"github.com/belay-k8s/belay/sandbox/internal/loopback"
	"github.com/belay-k8s/belay/sandbox/internal/seed"
	"github.com/belay-k8s/belay/sandbox/internal/state"
	"github.com/belay-k8s/belay/sandbox/internal/store"
)

// run owns every file of the sandbox, and returns as soon as it is told to stop. The API server gets
// no graceful shutdown: that takes seconds, and all that it has acknowledged is in etcd already.
func run(s settings) error {
	resumeCollection := pauseCollection()
	ctx, cancel := lifetime(s.supervised)
	defer cancel()
	if err := loopback.ForgetProxies(); err != nil {
		return err
	}
	if _, err := kubeversion.Resolve(s.kubeVersion); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "belay-sandbox-")
	if err != nil {
		return fmt.Errorf("cannot make a temporary folder: %w", err)
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // Nothing more can be done on the way out.

	dir, err := state.Open(cmp.Or(s.dataDir, filepath.Join(scratch, "data")))
	if err != nil {
		return err
	}
	defer dir.Close()
	options, err := prepare(s, dir, scratch)
	if err != nil {
		return err
	}
	kubeconfig, err := state.ClaimKubeconfig(cmp.Or(s.kubeconfig, filepath.Join(scratch, "kubeconfig")))
	if err != nil {
		return err
	}
	if s.dataDir == "" {
		defer kubeconfig.Remove()
	}
	if err := dir.Save(options.KubeVersion); err != nil {
		return fmt.Errorf("cannot write to the data folder: %w", err)
	}
	etcd := store.Start(dir.Etcd(), s.dataDir != "")
	defer etcd.Stop()
	options.DialEtcd = etcd.Dial

	ready, failed := make(chan struct{}), make(chan error, 8)
	routeLogs(s.verbose, failed)
	go func() { failed <- etcd.Failure() }()
	go func() { failed <- serve(options, etcd, ready) }()
	for {
		select {
		case <-ready:
			ready = nil
			resumeCollection()
			if err := kubeconfig.Write(address(options), options.Credentials); err != nil {
				return err
			}
			fmt.Fprintf(os.Stderr, "Kubernetes %s is ready at %s. Press Ctrl-C to stop it. Its kubeconfig:\n",
				options.KubeVersion, address(options))
			fmt.Println(kubeconfig.Path)
		case err := <-failed:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

// prepare settles the release and the port.
func prepare(s settings, dir *state.Dir, scratch string) (apiserver.Options, error) {
	options := apiserver.Options{Credentials: dir.Credentials(), Scratch: scratch, Offline: s.offline}
	release, err := kubeversion.Resolve(cmp.Or(s.kubeVersion, dir.KubeVersion()))
	if err != nil {
		return options, err
	}
	if last, err := version.ParseGeneric(dir.KubeVersion()); err == nil && version.MustParseGeneric(release).LessThan(last) {
		return options, fmt.Errorf("%s holds objects of Kubernetes %s, and %s could lose fields of them: pass another --data-dir",
			s.dataDir, last, release)
	}
	options.KubeVersion = release
	options.Listener, err = dir.Listen()
	return options, err
}

func address(options apiserver.Options) string {
	return "https://" + options.Listener.Addr().String()
}

// serve runs the control plane for the rest of the process's life, and returns only if it fails.
func serve(options apiserver.Options, etcd *store.Store, ready chan<- struct{}) error {
	ctx := context.Background()
	server, err := apiserver.New(ctx, options)
	if err != nil {
		return err
	}
	if options.Offline {
		seeder, err := seed.New(server, etcd)
		if err != nil {
			return err
		}
		server.Handle("/belay/seed", seeder)
	}
	failed := make(chan error, 2)
	go func() { failed <- fmt.Errorf("the API server stopped: %w", server.Run(ctx)) }()
	go func() {
		err := server.WaitReady(ctx)
		if err == nil {
			close(ready)
		}
		if err == nil && !options.Offline {
			err = controllers.Start(ctx, &rest.Config{
				Host:            address(options),
				BearerToken:     options.Credentials.Token,
				TLSClientConfig: rest.TLSClientConfig{CAData: options.Credentials.Cert},
			})
		}
		if err != nil {
			failed <- err
		}
	}()
	return <-failed
}
