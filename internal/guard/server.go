package guard

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// Options configure Serve. All are required.
type Options struct {
	// Cluster is where the guard looks up Pods and the contents of Namespaces and CRDs.
	Cluster *rest.Config
	// CertDir holds tls.crt and tls.key, which are read again when they change.
	CertDir string
	Log     *slog.Logger
}

// Serve answers admission reviews, health probes and metric scrapes over TLS until ctx ends. Then
// it finishes the reviews in progress and returns nil. It closes the listener.
func Serve(ctx context.Context, listener net.Listener, options Options) error {
	defer listener.Close()
	// controller-runtime logs through a global, which keeps the first logger that it is given.
	ctrllog.SetLogger(logr.FromSlogHandler(options.Log.Handler()))

	finder, err := newFinder(options.Cluster)
	if err != nil {
		return fmt.Errorf("setting up the cluster's client: %w", err)
	}
	certificates, err := certwatcher.New(
		filepath.Join(options.CertDir, corev1.TLSCertKey), filepath.Join(options.CertDir, corev1.TLSPrivateKeyKey))
	if err != nil {
		return fmt.Errorf("%s must hold a PEM certificate and its key as tls.crt and tls.key: %w", options.CertDir, err)
	}
	expiry := func() time.Time {
		certificate, _ := certificates.GetCertificate(nil) // It never fails.
		return certificate.Leaf.NotAfter
	}
	h := &handler{finder: finder, metrics: newMetrics(expiry), log: options.Log}
	server := &http.Server{
		Handler:      h.routes(),
		TLSConfig:    &tls.Config{GetCertificate: certificates.GetCertificate, MinVersion: tls.VersionTLS12},
		ReadTimeout:  contentsTimeout,
		WriteTimeout: 2 * contentsTimeout,
		IdleTimeout:  2 * time.Minute,
		ErrorLog:     slog.NewLogLogger(options.Log.Handler(), slog.LevelWarn),
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := certificates.Start(ctx); ctx.Err() == nil {
			return err
		}
		return nil
	})
	group.Go(func() error {
		options.Log.Info("listening", "address", listener.Addr().String(), "cluster", options.Cluster.Host)
		if err := server.ServeTLS(listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-ctx.Done()
		options.Log.Info("shutting down")
		return shutDown(server)
	})
	return group.Wait()
}

// shutDown waits as long as the slowest review may take.
func shutDown(server *http.Server) error {
	ctx, cancel := context.WithTimeout(context.Background(), contentsTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		return errors.Join(fmt.Errorf("waiting for reviews in progress: %w", err), server.Close())
	}
	return nil
}
