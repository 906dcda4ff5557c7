package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"time"
)

// List returns the stacks of the project in dir, named as Request.Stack takes them. It never prompts.
func List(ctx context.Context, dir string) ([]string, error) {
	pulumi, err := findPulumi()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, pulumi, "stack", "ls", "--json", "--non-interactive", "--color=never")
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	cmd.Env = append(cmd.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("`pulumi stack ls` did not finish: %w", context.Cause(ctx))
	case err != nil:
		return nil, fmt.Errorf("`pulumi stack ls` failed: %s", complaint(stderr.String(), err))
	}
	var summaries []struct{ Name string }
	// A first login prints a line before the list.
	text := append([]byte("\n"), stdout.Bytes()...)
	if json.NewDecoder(bytes.NewReader(text[bytes.Index(text, []byte("\n["))+1:])).Decode(&summaries) != nil {
		return nil, errors.New("`pulumi stack ls --json` did not print a list of stacks")
	}
	names := make([]string, len(summaries))
	for i, summary := range summaries {
		names[i] = summary.Name
	}
	return names, nil
}
