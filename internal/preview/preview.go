// Package preview runs one complete `pulumi preview` and reads it from a pipe.
package preview

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/load"
	"github.com/k8sguard/k8sguard/internal/locate"
)

// completeFlags make the preview list every resource and step.
var completeFlags = []string{"--json", "--show-sames", "--show-replacement-steps", "--show-reads", "--non-interactive"}

const (
	// stopGrace is how long Pulumi has to stop its plugins after an interrupt, before it is killed.
	stopGrace = 15 * time.Second
	// maxLogBytes bounds what is kept of each of Pulumi's streams.
	maxLogBytes = 1 << 20
)

// Request is a preview to run.
type Request struct {
	args []string
	cwd  string
}

// Result is what Pulumi printed.
type Result struct {
	// Preview is nil if there was none. After a failure it holds the steps up to that point.
	Preview *load.Document
	// Log is Pulumi's own words.
	Log string
}

// NewRequest checks the user's flags for Pulumi.
func NewRequest(args []string) (*Request, error) {
	r := &Request{args: args, cwd: "."}
	for i, arg := range args {
		name, value, hasValue := strings.Cut(arg, "=")
		switch {
		case name == "--show-secrets":
			return nil, errors.New("--show-secrets would put secrets into the report; leave it out")
		case hasValue && value != "true" && (name == "-j" || slices.Contains(completeFlags, name)):
			return nil, fmt.Errorf("k8sguard needs %s; leave %s out", name, arg)
		case arg == "-h" || arg == "--help":
			return nil, errors.New("for Pulumi's flags, run `pulumi preview --help`")
		case (name == "--cwd" || name == "-C") && hasValue:
			r.cwd = value
		case (arg == "--cwd" || arg == "-C") && i+1 < len(args):
			r.cwd = args[i+1]
		case strings.HasPrefix(arg, "-C"):
			r.cwd = arg[len("-C"):]
		}
	}
	return r, nil
}

// ProjectDir returns the directory of the project that Pulumi will run.
func (r *Request) ProjectDir() string {
	if file := locate.ProjectFile(r.cwd); file != "" {
		return filepath.Dir(file)
	}
	return files.Real(r.cwd)
}

// Run returns when Pulumi has exited. Cancelling ctx interrupts it.
func (r *Request) Run(ctx context.Context) (Result, error) {
	cmd := exec.CommandContext(ctx, "pulumi", slices.Concat([]string{"preview"}, completeFlags, r.args)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name == "PULUMI_ENABLE_STREAMING_JSON_PREVIEW" || name == "PULUMI_OPTION_SHOW_SECRETS"
	})
	cmd.WaitDelay = stopGrace
	cmd.Cancel = func() error {
		if cmd.Process.Signal(os.Interrupt) != nil {
			return cmd.Process.Kill()
		}
		return nil
	}
	output, input := io.Pipe()
	var stderr tail
	var stdout preamble
	cmd.Stdout, cmd.Stderr = io.MultiWriter(&stdout, input), &stderr
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) {
		return Result{}, errors.New("pulumi is not on PATH; install the Pulumi CLI, or check a saved preview with `k8sguard check`")
	} else if err != nil {
		return Result{}, fmt.Errorf("starting pulumi: %w", err)
	}
	exited := make(chan error, 1)
	go func() {
		exited <- cmd.Wait()
		_ = input.Close()
	}()
	document, unread := load.Read(output)
	// Pulumi must be able to finish writing even if its output was refused early.
	_, _ = io.Copy(io.Discard, output)
	failure := <-exited

	var errorsInPreview []string
	if document != nil {
		errorsInPreview = document.Errors
	}
	words := slices.Concat([]string{string(stdout.text)}, errorsInPreview, []string{stderr.String()})
	result := Result{Preview: document, Log: joinWords(words)}
	switch {
	case ctx.Err() != nil:
		return Result{}, errors.New("interrupted; pulumi has stopped")
	// A process that Pulumi left behind may hold the pipes, which takes nothing from its result.
	case failure != nil && !errors.Is(failure, exec.ErrWaitDelay):
		return result, fmt.Errorf("pulumi preview failed (%w)", failure)
	case unread != nil:
		return result, fmt.Errorf("reading the output of pulumi preview: %w", unread)
	case len(errorsInPreview) > 0:
		return result, errors.New("pulumi preview reported errors")
	}
	return result, nil
}

func joinWords(words []string) string {
	var kept []string
	for _, text := range words {
		if text = strings.TrimSpace(text); text != "" && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n")
}

// tail keeps the end of a stream, where the error is.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	if t.text = append(t.text, p...); len(t.text) > 2*maxLogBytes {
		t.text = append(t.text[:0], t.text[len(t.text)-maxLogBytes:]...)
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.text) }

// preamble keeps what is printed above the JSON, which itself may hold the user's data.
type preamble struct {
	text  []byte
	ended bool
}

func (h *preamble) Write(p []byte) (int, error) {
	for i := 0; i < len(p) && !h.ended; i++ {
		lineStart := len(h.text) == 0 || h.text[len(h.text)-1] == '\n'
		if h.ended = (lineStart && p[i] == '{') || len(h.text) == maxLogBytes; !h.ended {
			h.text = append(h.text, p[i])
		}
	}
	return len(p), nil
}
