package cli

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/belay-k8s/belay/internal/guard"
)

func newGuardCommand(app *app) *cobra.Command {
	var listen, certDir string
	cmd := &cobra.Command{
		Use:   "guard",
		Short: "Run the admission webhook that keeps protected objects from being deleted",
		Long: `Run an admission webhook that keeps any client from deleting an object labelled
belay.dev/protect=true: by name, by collection, by eviction, or with its Namespace or CRD.

It reads the cluster of the kubeconfig, or the one that it runs in, and logs JSON to standard
error. It has no effect until it is registered: see the manifests command.`,
		Example: `  belay guard --cert-dir certs/
  belay guard --cert-dir certs/ --listen :8443 --context production`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if certDir == "" {
				return errors.New("pass --cert-dir, a folder that holds tls.crt and tls.key")
			}
			config, err := app.restConfig()
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", listen)
			if err != nil {
				return fmt.Errorf("%w; pass another HOST:PORT as --listen", err)
			}
			log := slog.New(slog.NewJSONHandler(app.stderr, nil))
			return guard.Serve(cmd.Context(), listener, guard.Options{Cluster: config, CertDir: certDir, Log: log})
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:9443", "Address for reviews, /healthz, /readyz and /metrics; port 0 picks one")
	cmd.Flags().StringVar(&certDir, "cert-dir", "", "Folder with tls.crt and tls.key, which are reloaded when they change")
	cmd.AddCommand(newGuardManifestsCommand(app))
	return cmd
}

func newGuardManifestsCommand(app *app) *cobra.Command {
	var image, url, caFile string
	cmd := &cobra.Command{
		Use:   "manifests",
		Short: "Print what installs the guard, or only its registration",
		Long: `With --image, print a whole install in the Namespace belay-guard. Each run makes a new
certificate, and the output holds its private key.

With --url and --ca-file, print only the registration of a guard that runs elsewhere.

Neither needs a cluster.`,
		Example: `  belay guard manifests --image example.com/belay:v1 | belay apply --yes -f -
  belay guard manifests --url https://guard.example.com:9443 --ca-file ca.crt | belay apply --yes -f -`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("namespace") {
				return errors.New("leave out --namespace: the guard watches all namespaces, and is installed in belay-guard")
			}
			manifests, err := guardManifests(image, url, caFile)
			if err != nil {
				return err
			}
			_, err = app.stdout.Write(manifests)
			return err
		},
	}
	cmd.Flags().StringVar(&image, "image", "", "Image built from belay's Dockerfile")
	cmd.Flags().StringVar(&url, "url", "", "HTTPS address at which the API server reaches the guard")
	cmd.Flags().StringVar(&caFile, "ca-file", "", "PEM certificates that vouch for --url; with --image, earlier ones to keep trusting")
	return cmd
}

func guardManifests(image, url, caFile string) ([]byte, error) {
	switch {
	case (image == "") == (url == ""):
		return nil, errors.New("pass either --image, to install the guard, or --url, to register one that runs elsewhere")
	case url != "" && caFile == "":
		return nil, errors.New("--url needs --ca-file, the certificate that vouches for the guard")
	}
	var ca []byte
	if caFile != "" {
		var err error
		if ca, err = os.ReadFile(caFile); err != nil {
			return nil, fmt.Errorf("reading --ca-file: %w", err)
		}
	}
	if url != "" {
		return guard.Registration(url, ca)
	}
	return guard.Install(image, ca)
}
