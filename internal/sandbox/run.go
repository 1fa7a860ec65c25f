package sandbox

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// Run runs belay-sandbox in the foreground with these arguments. It stops the sandbox and returns nil
// when ctx ends, on a signal, and when this process's parent dies. If the sandbox fails, its message
// is the error and is not written to stderr.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) error {
	binary, err := Find()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	parent := os.Getppid()
	log := &failureFilter{next: stderr}
	cmd := exec.Command(binary, args...)
	cmd.Stdout, cmd.Stderr = stdout, log
	detach(cmd)
	process, err := spawn(cmd)
	if err != nil {
		return err
	}
	defer process.stop()
	for os.Getppid() == parent {
		select {
		case <-ctx.Done():
			return nil
		case <-process.exited:
			if process.err != nil {
				return process.exitError(log.failure.String())
			}
			return nil
		case <-time.After(100 * time.Millisecond):
		}
	}
	return nil
}

// failureFilter passes on the sandbox's standard error up to its last words, which start with its name.
type failureFilter struct {
	next    io.Writer
	failure bytes.Buffer
}

func (f *failureFilter) Write(p []byte) (int, error) {
	if f.failure.Len() > 0 || bytes.HasPrefix(p, []byte(program+": ")) {
		return f.failure.Write(p)
	}
	return f.next.Write(p)
}
