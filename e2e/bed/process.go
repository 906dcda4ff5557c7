package bed

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// patience bounds every wait. It is generous because the machine may be busy.
const patience = 3 * time.Minute

// A server is a child process that logs to a file.
type server struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

func startServer(dir, program string, env []string, args ...string) (*server, error) {
	log, err := os.Create(filepath.Join(dir, filepath.Base(program)+".log"))
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	cmd.Env = append([]string{"HOME=" + dir, "GOGC=200"}, env...)
	cmd.SysProcAttr = dieWithParent()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &server{cmd: cmd, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait()
		close(s.exited)
	}()
	return s, nil
}

func (s *server) stop() {
	_ = s.cmd.Process.Kill()
	<-s.exited
}

// await polls until ready succeeds. It fails with the end of the log if the server dies first.
func (s *server) await(ready func() error) error {
	deadline := time.After(patience)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return s.failure("exited", err)
		case <-deadline:
			return s.failure("did not become ready", err)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *server) failure(what string, cause error) error {
	log, _ := os.ReadFile(s.log)
	return fmt.Errorf("%s %s: %w\n%s", filepath.Base(s.cmd.Path), what, cause, log[max(0, len(log)-3000):])
}

// freePorts returns n distinct loopback ports that were free a moment ago.
func freePorts(n int) ([]int, error) {
	var ports []int
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports, nil
}
