package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/belay-k8s/belay/bench/internal/stats"
)

// startSandbox returns once the sandbox has written its kubeconfig.
func startSandbox(ctx context.Context, program, kubeconfig string) (stop func(), err error) {
	cmd := exec.Command(program, "--supervised", "--write-kubeconfig", kubeconfig)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("-sandbox: %w", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	stop = func() {
		stdin.Close()
		<-exited
	}
	for {
		select {
		case <-exited:
			return nil, fmt.Errorf("%s ended before it was ready, with %s: %s", program, cmd.ProcessState, bytes.TrimSpace(stderr.Bytes()))
		case <-ctx.Done():
			stop()
			return nil, context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
			if _, err := os.Stat(kubeconfig); err == nil {
				return stop, nil
			}
		}
	}
}

// timeStartups does not count the first start, which reads the program from disk.
func (b *bench) timeStartups(ctx context.Context) error {
	for i := range 1 + b.runs*shortRuns {
		start := time.Now()
		stop, err := startSandbox(ctx, b.sandbox, filepath.Join(b.dir, fmt.Sprintf("startup-%d.yaml", i)))
		if err != nil {
			return err
		}
		seconds := time.Since(start).Seconds()
		stop()
		if i > 0 {
			log.Printf("%-13s %7.3f s", startup, seconds)
			b.startups = append(b.startups, stats.Sample{Seconds: seconds})
		}
	}
	return nil
}
