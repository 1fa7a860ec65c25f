//go:build unix

package sandbox

import (
	"os/exec"
	"syscall"
)

// detach keeps the terminal's Ctrl-C from the sandbox, so that belay decides when it stops, and so that
// it lives to clean up when belay's whole process group is killed.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
