// Command belay plans, applies, edits and deletes Kubernetes objects.
package main

import (
	"os"
	"runtime"

	"github.com/belay-k8s/belay/internal/cli"
)

func main() {
	// The collector paces itself by the live heap. Counting this block, which is never touched and
	// so takes no memory, it does not run at all in a plan of a thousand objects.
	ballast := make([]byte, 48<<20)
	status := cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
