package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/belay-k8s/belay/internal/web"
)

func newUICommand(a *app) *cobra.Command {
	var port uint16
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Browse and edit objects in a web browser",
		Long: `Ui serves an editor on 127.0.0.1 until it is interrupted, and prints its address.
The address holds a token: whoever has it can act with your credentials while this runs.`,
		Example: `  belay ui
  belay ui -n shop --port 8080`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := a.client()
			if err != nil {
				return err
			}
			if _, err := client.Kinds(cmd.Context()); err != nil {
				return err
			}
			server, err := web.Listen(client, web.Options{Port: int(port), Cluster: a.clusterLabel(), Namespace: a.namespace()})
			if err != nil {
				return fmt.Errorf("%w; pick another --port, or 0 for any free one", err)
			}
			fmt.Fprintln(a.stdout, server.URL())
			fmt.Fprintln(a.stderr, "Open this address in a browser, and keep it to yourself. Press Ctrl-C to stop.")
			return server.Serve(cmd.Context())
		},
	}
	cmd.Flags().Uint16Var(&port, "port", 0, "Port on 127.0.0.1; 0 picks a free one")
	return cmd
}
