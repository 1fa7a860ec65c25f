// Command belay-sandbox is a Kubernetes control plane in one process, on loopback.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/belay-k8s/belay/sandbox/internal/kubeversion"
)

// exitVersion tells belay that --kube-version was the fault.
const exitVersion = 4

const usage = `belay-sandbox runs kube-apiserver and etcd on 127.0.0.1 until it is interrupted or its parent ends.
Once it is ready it writes a kubeconfig and prints that file's path.

Usage:
  belay-sandbox [flags]

Flags:
`

type settings struct {
	kubeconfig, dataDir, kubeVersion string
	offline, supervised, verbose     bool
}

func main() {
	err := command(os.Args[1:])
	if err == nil {
		return
	}
	fmt.Fprintln(os.Stderr, "belay-sandbox:", err)
	if errors.Is(err, kubeversion.ErrUnsupported) {
		os.Exit(exitVersion)
	}
	os.Exit(1)
}

func command(args []string) error {
	var s settings
	releases := strings.Join(kubeversion.Supported(), ", ")
	flags := pflag.NewFlagSet("belay-sandbox", pflag.ContinueOnError)
	flags.StringVar(&s.kubeconfig, "write-kubeconfig", "", "write the kubeconfig to this `file` (default: a temporary one)")
	flags.StringVar(&s.dataDir, "data-dir", "", "keep objects, credentials and port in this `folder` across restarts")
	flags.StringVar(&s.kubeVersion, "kube-version", "", "behave as this Kubernetes `release`: "+releases)
	flags.BoolVar(&s.offline, "offline", false, "for planning: run no controller, call no webhook, dial nothing")
	flags.BoolVar(&s.supervised, "supervised", false, "stop when standard input closes")
	flags.BoolVar(&s.verbose, "verbose", false, "show the API server's log")
	version := flags.Bool("version", false, "print the Kubernetes version and exit")
	help := flags.BoolP("help", "h", false, "print this help")
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w; see --help", err)
	}
	switch {
	case *help:
		fmt.Print(usage, flags.FlagUsages())
	case *version:
		fmt.Printf("belay-sandbox: Kubernetes %s (emulates %s)\n", kubeversion.Linked(), releases)
	case flags.NArg() > 0:
		return fmt.Errorf("unexpected argument %q; see --help", flags.Arg(0))
	default:
		return run(s)
	}
	return nil
}
