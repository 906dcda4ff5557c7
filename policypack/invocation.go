package policypack

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const replaceNote = "a policy pack is not told what --replace does, so those replacements were not checked: " +
	"run `k8sguard preview --` with the same flags"

// askedToReplace reports whether the CLI was given --replace. The protocol does not say, so this reads
// the command line of the CLI, which is the parent or, under a language host, the grandparent. It
// knows nothing where there is no /proc.
func askedToReplace() bool {
	pid := os.Getppid()
	for range 2 {
		commandLine, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if err != nil {
			return false
		}
		if args := strings.Split(string(commandLine), "\x00"); filepath.Base(args[0]) == "pulumi" {
			return hasReplaceFlag(args)
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, parent, _ := strings.Cut(string(status), "\nPPid:")
		if _, err := fmt.Sscan(parent, &pid); err != nil {
			return false
		}
	}
	return false
}

func hasReplaceFlag(args []string) bool {
	for _, arg := range args {
		if flag, _, _ := strings.Cut(arg, "="); flag == "--replace" || flag == "--target-replace" {
			return true
		}
	}
	return false
}
