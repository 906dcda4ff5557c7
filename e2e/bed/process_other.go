//go:build !linux

package bed

import "syscall"

// dieWithParent has no kernel support here: children are ended by Main, or by the terminal's interrupt.
func dieWithParent() *syscall.SysProcAttr { return nil }
