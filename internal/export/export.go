// Package export reads a stack's state through the Pulumi CLI, which knows every backend.
package export

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/k8sguard/k8sguard/internal/finding"
	"github.com/k8sguard/k8sguard/internal/load"
)

// Request names a stack to export.
type Request struct {
	// Dir is the project's folder; "" is the current one.
	Dir   string
	Stack string
	// ShowSecrets decrypts secrets. They stay in memory.
	ShowSecrets bool
	// Env is added to the environment.
	Env []string
}

// Run exports the stack. It never prompts.
func Run(ctx context.Context, request Request) (*load.Document, error) {
	pulumi, err := findPulumi()
	if err != nil {
		return nil, err
	}
	args := []string{"stack", "export", "--non-interactive", "--color=never"}
	if request.Stack != "" {
		args = append(args, "--stack="+request.Stack)
	}
	if request.ShowSecrets {
		args = append(args, "--show-secrets")
	}
	cmd := exec.CommandContext(ctx, pulumi, args...)
	cmd.Dir = request.Dir
	cmd.Env = append(append(cmd.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true"), request.Env...)
	cmd.WaitDelay = time.Second
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot run pulumi: %w", err)
	}
	// A grandchild that holds the pipe open must not outlast the deadline.
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()
	document, readErr := load.Read(stdout)
	_, _ = io.Copy(io.Discard, stdout)
	switch err := cmd.Wait(); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("`pulumi stack export` did not finish: %w", context.Cause(ctx))
	case err != nil:
		return nil, fmt.Errorf("`pulumi stack export` failed: %s", complaint(stderr.String(), err))
	case readErr != nil:
		return nil, fmt.Errorf("cannot read the output of `pulumi stack export`: %w", readErr)
	case document.IsPreview:
		return nil, errors.New("`pulumi stack export` printed a preview")
	}
	return document, nil
}

// complaint picks Pulumi's error out from among its warnings, on one line.
func complaint(stderr string, exit error) string {
	if _, message, found := strings.Cut(stderr, "error: "); found {
		stderr = message
	}
	if text := strings.Join(strings.Fields(stderr), " "); text != "" {
		return finding.Printable(text[:min(len(text), 600)])
	}
	return exit.Error()
}

// findPulumi looks on PATH, and then beside the process that started this one: the Automation API can
// run a CLI that is not on PATH, and language hosts are installed next to it.
func findPulumi() (string, error) {
	if path, err := exec.LookPath("pulumi"); err == nil {
		return path, nil
	}
	if parent, err := os.Readlink("/proc/" + strconv.Itoa(os.Getppid()) + "/exe"); err == nil && strings.HasPrefix(filepath.Base(parent), "pulumi") {
		if path, err := exec.LookPath(filepath.Join(filepath.Dir(parent), "pulumi")); err == nil {
			return path, nil
		}
	}
	return "", errors.New("the pulumi command is not on PATH")
}
