package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/k8sguard/k8sguard/internal/preview"
	"github.com/k8sguard/k8sguard/internal/report"
)

func newPreviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "preview [flags] [-- PULUMI FLAGS]",
		Short: "Run a preview and check it",
		Long: `Run one complete "pulumi preview" and check the engine's own steps. Flags after -- go to Pulumi.
The preview is kept in memory only.`,
		Example: `  k8sguard preview -- --stack prod --refresh
  k8sguard preview --fail-on warning --format github --format markdown=comment.md`,
		Args: withUsage(func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
				return fmt.Errorf("unexpected argument %q; Pulumi's arguments go after --", args[0])
			}
			return nil
		}),
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return usageError(cmd, fmt.Errorf("%w; Pulumi's flags go after --", err))
	})
	return reports(cmd, checkPreview)
}

func checkPreview(cmd *cobra.Command, args []string, s *session) error {
	request, err := preview.NewRequest(args)
	if err != nil {
		return err
	}
	// A mistake in the configuration should not cost a whole preview.
	if err := s.open(request.ProjectDir()); err != nil {
		return err
	}
	ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	done := showProgress(cmd.ErrOrStderr(), "running pulumi preview")
	result, err := request.Run(ctx)
	done()
	release()
	if result.Preview != nil {
		_, unchecked := s.checkPlan(cmd, result.Preview, result.State)
		err = errors.Join(err, unchecked)
	}
	if err != nil && result.Log != "" {
		return withLog{err, result.Log}
	}
	if log := strings.TrimSpace(result.Log); log != "" {
		fmt.Fprintln(cmd.ErrOrStderr(), report.InertLines(log))
	}
	return err
}

// showProgress keeps a line with the elapsed time on a terminal, until done is called.
func showProgress(w io.Writer, activity string) (done func()) {
	if !isTerminal(w) {
		return func() {}
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		start, ticker := time.Now(), time.NewTicker(time.Second)
		defer ticker.Stop()
		for {
			fmt.Fprintf(w, "\r%s (%s)\x1b[K", activity, time.Since(start).Round(time.Second))
			select {
			case <-ticker.C:
			case <-stop:
				fmt.Fprint(w, "\r\x1b[K")
				return
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}
