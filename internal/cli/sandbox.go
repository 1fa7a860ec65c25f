package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/belay-k8s/belay/internal/sandbox"
)

func newSandboxCommand(a *app) *cobra.Command {
	var kubeconfig, dataDir, kubeVersion string
	cmd := &cobra.Command{
		Use:   "sandbox",
		Short: "Run a Kubernetes control plane on this machine until interrupted",
		Long: `Run a real kube-apiserver and etcd on 127.0.0.1, with no container, download or root.
It has no nodes, so no pod runs. Its kubeconfig appears once it is ready, and that file's path is
printed. It stops on Ctrl-C, or when the process that started it ends.`,
		Example: `  belay sandbox --write-kubeconfig sandbox.yaml
  belay sandbox --write-kubeconfig sandbox.yaml --data-dir sandbox-data --kube-version 1.34`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return sandbox.Run(cmd.Context(), []string{
				"--write-kubeconfig=" + kubeconfig,
				"--data-dir=" + dataDir,
				"--kube-version=" + kubeVersion,
				fmt.Sprint("--verbose=", a.verbose),
			}, a.stdout, a.stderr)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&kubeconfig, "write-kubeconfig", "", "Write the kubeconfig to this `file` instead of a temporary one")
	flags.StringVar(&dataDir, "data-dir", "", "Keep objects, credentials and port in this `folder` across restarts")
	flags.StringVar(&kubeVersion, "kube-version", "", "Behave as this Kubernetes `release`, such as 1.34")
	return cmd
}
