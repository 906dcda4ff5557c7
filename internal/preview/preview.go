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
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/k8sguard/k8sguard/internal/export"
	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/load"
	"github.com/k8sguard/k8sguard/internal/locate"
)

var completeFlags = strings.Fields("--json " + load.CompletePreviewFlags + " --non-interactive")

const (
	// stopGrace is how long Pulumi has to stop its plugins after an interrupt, before it is killed.
	stopGrace = 15 * time.Second
	// maxLogBytes bounds what is kept of each of Pulumi's streams.
	maxLogBytes = 1 << 20
)

// Request is a preview to run.
type Request struct {
	args       []string
	cwd, stack string
}

// Result is what Pulumi printed.
type Result struct {
	// Preview is nil if there was none. After a failure it holds the steps up to that point.
	Preview *load.Document
	// State is read only after a failure, to stand in for the resources that the preview did not reach.
	State *load.Document
	// Log is Pulumi's own words.
	Log string
}

// NewRequest checks the user's flags for Pulumi.
func NewRequest(args []string) (*Request, error) {
	for _, arg := range args {
		switch name, value, hasValue := strings.Cut(arg, "="); {
		case name == "--show-secrets":
			return nil, errors.New("--show-secrets could put secrets into the log or a plan file; leave it out")
		case hasValue && value != "true" && (name == "-j" || slices.Contains(completeFlags, name)):
			return nil, fmt.Errorf("k8sguard needs %s; leave %s out", name, arg)
		case arg == "-h" || arg == "--help":
			return nil, errors.New("for Pulumi's flags, run `pulumi preview --help`")
		}
	}
	r := &Request{args: args}
	flags := pflag.NewFlagSet("pulumi", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	flags.StringVarP(&r.cwd, "cwd", "C", ".", "")
	flags.StringVarP(&r.stack, "stack", "s", "", "")
	// Pulumi says better than we could what is wrong with its flags.
	_ = flags.Parse(args)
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
		go interrupt(cmd.Process)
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

	if ctx.Err() != nil {
		return Result{}, errors.New("interrupted; pulumi has stopped")
	}
	var err error
	switch {
	// A process that Pulumi left behind may hold the pipes, which takes nothing from its result.
	case failure != nil && !errors.Is(failure, exec.ErrWaitDelay):
		err = fmt.Errorf("pulumi preview failed (%w)", failure)
	case unread != nil:
		err = fmt.Errorf("cannot read the output of pulumi preview: %w", unread)
	case len(document.Errors) > 0:
		err = errors.New("pulumi preview reported errors")
	}
	result := Result{Preview: document, Log: joinWords(string(stdout.text), string(stderr.text))}
	if err != nil && document != nil {
		result.Log = joinWords(string(stdout.text), Words(document), string(stderr.text))
		// The errors mark the preview as partial, also when Pulumi printed its own elsewhere.
		document.Errors = append(document.Errors, err.Error())
		// Without the state there are only fewer findings beside the failure.
		result.State, _ = export.Run(ctx, export.Request{Dir: r.cwd, Stack: r.stack})
	}
	return result, err
}

// interrupt signals Pulumi until it is gone. The first signal only asks it to let its providers
// finish, which one that waits for a cluster never does. A kill would orphan them.
func interrupt(pulumi *os.Process) {
	for pulumi.Signal(os.Interrupt) == nil {
		time.Sleep(time.Second)
	}
}

// Words returns what a failed preview holds of the program's and Pulumi's complaints.
func Words(failed *load.Document) string {
	printed := strings.Join(failed.Stderr, "\n")
	words := []string{printed}
	for _, message := range failed.Errors {
		if !strings.Contains(printed, message) {
			words = append(words, message)
		}
	}
	return joinWords(words...)
}

var colour = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func joinWords(words ...string) string {
	var kept []string
	for _, text := range words {
		if text = strings.TrimSpace(colour.ReplaceAllString(text, "")); text != "" {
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
