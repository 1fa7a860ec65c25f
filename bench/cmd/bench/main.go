// Command bench times belay beside its peers, and prints the result as Markdown.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/belay-k8s/belay/bench/internal/workload"
)

func main() {
	log.SetFlags(0)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		log.Fatalln("bench:", err)
	}
}

func run(ctx context.Context, args []string) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	if o.workload != "" {
		return writeWorkload(o.workload, o.objects)
	}
	dir, err := os.MkdirTemp("", "belay-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{options: o, dir: dir}
	// What was measured before a failure is still worth having.
	defer b.report(os.Stdout)
	return b.run(ctx)
}

func writeWorkload(dir string, objects int) error {
	for release, name := range []string{"base", "changed"} {
		w := workload.Workload{Namespace: "default", Objects: objects, Release: release}
		if err := w.Write(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}
