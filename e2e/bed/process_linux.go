package bed

import "syscall"

// dieWithParent makes the kernel end a child when the test process dies, even by a panic or a kill.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
