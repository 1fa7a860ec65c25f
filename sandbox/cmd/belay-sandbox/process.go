package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

// lifetime ends on a signal, on the parent's death and, if supervised, when standard input closes.
func lifetime(supervised bool) (context.Context, context.CancelFunc) {
	// By default a write to a dead parent's pipe would end the process before it has cleaned up.
	signal.Ignore(syscall.SIGPIPE)
	signalled, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	ctx, cancel := context.WithCancel(signalled)
	parent := os.Getppid()
	go func() {
		for os.Getppid() == parent {
			time.Sleep(100 * time.Millisecond)
		}
		cancel()
	}()
	if supervised {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin) // An error means the same as the end.
			cancel()
		}()
	}
	return ctx, cancel
}

// pauseCollection stops the collection of garbage, most of which start-up makes once, until the
// returned function is called. A limit on memory guards the start of a large data folder.
func pauseCollection() (resume func()) {
	percent, limit := debug.SetGCPercent(-1), debug.SetMemoryLimit(512<<20)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}

// routeLogs silences Kubernetes unless verbose, and turns its fatal exits into errors, so that the
// sandbox still cleans up.
func routeLogs(verbose bool, failed chan<- error) {
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	if !verbose {
		klog.SetLoggerWithOptions(klog.New(nil), klog.ContextualLogger(true), klog.WriteKlogBuffer(func(line []byte) {
			if bytes.HasPrefix(line, []byte("F")) {
				failed <- fmt.Errorf("the API server failed: %s", bytes.TrimSpace(line))
			}
		}))
	}
	klog.OsExit = func(int) {
		failed <- errors.New("the API server failed")
		select {}
	}
}
