// Command belay plans, applies, edits and deletes Kubernetes objects.
package main

import (
	"os"

	"github.com/belay-k8s/belay/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
}
