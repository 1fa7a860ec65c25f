package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

// ErrVersion means that the sandbox cannot emulate the Kubernetes version asked for.
var ErrVersion = errors.New("unsupported Kubernetes version")

const (
	// exitVersion is belay-sandbox's exit status for ErrVersion.
	exitVersion = 4
	// stopTimeout bounds the wait for a sandbox that is told to stop, and ignores it.
	stopTimeout = 10 * time.Second
)

// child is a running belay-sandbox. It stops and cleans up when its standard input closes, which the
// operating system does however this process ends.
type child struct {
	cmd    *exec.Cmd
	stdin  io.Closer
	exited chan struct{}
	err    error // Set once exited is closed.
}

func spawn(cmd *exec.Cmd) (*child, error) {
	cmd.Args = append(cmd.Args, "--supervised")
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot run the sandbox: %w", err)
	}
	c := &child{cmd: cmd, stdin: stdin, exited: make(chan struct{})}
	go func() {
		c.err = cmd.Wait()
		close(c.exited)
	}()
	return c, nil
}

func (c *child) stop() {
	c.stdin.Close()
	select {
	case <-c.exited:
	case <-time.After(stopTimeout):
		c.kill()
	}
}

func (c *child) kill() {
	_ = c.cmd.Process.Kill() // It fails only if the process has ended.
	<-c.exited
}

// exitError is the end of a sandbox that was not told to stop, in its own words.
type exitError struct {
	message string
	status  int
}

func (c *child) exitError(stderr string) error {
	message := strings.TrimPrefix(strings.TrimSpace(stderr), program+": ")
	if message == "" {
		message = "it ended with " + c.cmd.ProcessState.String()
	}
	return &exitError{message: message, status: c.cmd.ProcessState.ExitCode()}
}

func (e *exitError) Error() string { return "sandbox: " + e.message }

func (e *exitError) Is(target error) bool { return target == ErrVersion && e.status == exitVersion }
