// Command belay plans, applies, edits and deletes Kubernetes objects.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/belay-k8s/belay/internal/cli"
)

func main() {
	// The collector paces itself by the live heap. Counting this block, which is never touched and so
	// takes no memory, it hardly runs in a small plan, and can afford to keep a large one tight.
	ballast := make([]byte, 96<<20)
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	status := cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(status)
}
