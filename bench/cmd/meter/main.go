//go:build unix

// Command meter runs a program, writes its nanoseconds and peak resident bytes to a file,
// and exits with its status.
//
//	meter FILE PROGRAM [ARGUMENT...]
//
// It is a program of its own because Linux counts the peak memory of a parent
// into that of a child it starts, so the parent has to be tiny.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	status, err := run(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "meter:", err)
		status = 125
	}
	os.Exit(status)
}

func run(args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New("usage: meter FILE PROGRAM [ARGUMENT...]")
	}
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if cmd.ProcessState == nil {
		return 0, err
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return cmd.ProcessState.ExitCode(), os.WriteFile(args[0], fmt.Appendln(nil, elapsed.Nanoseconds(), peak), 0o600)
}
