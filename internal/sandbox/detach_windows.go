package sandbox

import (
	"os/exec"
	"syscall"
)

// detach keeps the console's Ctrl-C from the sandbox, so that belay decides when it stops.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
