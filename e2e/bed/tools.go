package bed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// The versions that the modules under e2e/tools pin. The programs are stamped with them.
const (
	PulumiVersion     = "3.277.0"
	ProviderVersion   = "4.24.0"
	YAMLHostVersion   = "1.25.0"
	KubernetesVersion = "1.37.3"
)

// CacheEnv names the variable that moves the cache of built programs.
const CacheEnv = "K8SGUARD_BED_CACHE"

const providerModule = "github.com/pulumi/pulumi-kubernetes/provider/v4"

// Tools holds the absolute path of each of the test bed's programs.
type Tools struct {
	Pulumi, Provider, YAMLHost         string
	Etcd, APIServer, ControllerManager string
}

type tool struct {
	name   string
	module string // the folder under e2e/tools
	pkg    string
	stamp  string // a -X assignment, or empty
	// finish adds files beside the program. Its name is part of the cache key.
	finish     func(module, out string) error
	finishName string
	path       *string
}

// BuildTools returns the programs, first building those that the cache lacks and telling progress
// about them. Several processes may call it at once.
func BuildTools(progress io.Writer) (Tools, error) {
	var built Tools
	kubeStamp := "k8s.io/component-base/version.gitVersion=v" + KubernetesVersion
	tools := []tool{
		{name: "pulumi", module: "pulumi", pkg: "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", path: &built.Pulumi,
			stamp: "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v" + PulumiVersion},
		{name: "pulumi-resource-kubernetes", module: "provider", pkg: ".", path: &built.Provider,
			stamp:  providerModule + "/pkg/version.Version=v" + ProviderVersion,
			finish: writeSchema, finishName: schemaFormat},
		{name: "pulumi-language-yaml", module: "provider", pkg: "github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml", path: &built.YAMLHost},
		{name: "kube-apiserver", module: "cluster", pkg: "k8s.io/kubernetes/cmd/kube-apiserver", stamp: kubeStamp, path: &built.APIServer},
		{name: "kube-controller-manager", module: "cluster", pkg: "k8s.io/kubernetes/cmd/kube-controller-manager", stamp: kubeStamp, path: &built.ControllerManager},
		{name: "etcd", module: "cluster", pkg: "go.etcd.io/etcd/server/v3", path: &built.Etcd},
	}
	cache, err := cacheDir()
	if err != nil {
		return Tools{}, err
	}
	root, err := findRoot()
	if err != nil {
		return Tools{}, err
	}
	for i, t := range tools {
		say := func(news string) {
			_, _ = fmt.Fprintf(progress, "test bed [%d/%d] %s: %s\n", i+1, len(tools), t.name, news)
		}
		if *t.path, err = t.ensure(filepath.Join(root, "e2e", "tools", t.module), cache, say); err != nil {
			return Tools{}, fmt.Errorf("building %s: %w", t.name, err)
		}
	}
	return built, nil
}

func cacheDir() (string, error) {
	dir := os.Getenv(CacheEnv)
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no folder for the test bed's programs (set %s): %w", CacheEnv, err)
		}
		dir = filepath.Join(base, "k8sguard")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// findRoot finds the checkout from the working directory, or else from where this file was compiled.
func findRoot() (string, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return "", err
	}
	_, source, _, _ := runtime.Caller(0)
	for _, dir := range []string{cwd, filepath.Dir(source)} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if exists(filepath.Join(dir, "e2e", "tools", "pulumi", "go.mod")) {
				return dir, nil
			}
		}
	}
	return "", fmt.Errorf("%s is not inside a k8sguard checkout", cwd)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (t tool) ldflags() string {
	if t.stamp == "" {
		return "-s -w"
	}
	return "-s -w -X " + t.stamp
}

// key changes whenever the program would: with the module's files, the flags or the platform.
func (t tool) key(module string) (string, error) {
	entries, err := os.ReadDir(module)
	if err != nil {
		return "", err
	}
	text := fmt.Appendln(nil, t.pkg, t.ldflags(), t.finishName, runtime.GOOS, runtime.GOARCH)
	for _, entry := range entries {
		name := entry.Name()
		if name != "go.mod" && name != "go.sum" && !strings.HasSuffix(name, ".go") {
			continue
		}
		data, err := os.ReadFile(filepath.Join(module, name))
		if err != nil {
			return "", err
		}
		text = fmt.Appendf(text, "%s %x\n", name, sha256.Sum256(data))
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(text)), nil
}

func (t tool) ensure(module, cache string, say func(string)) (string, error) {
	key, err := t.key(module)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, t.name+"-"+key)
	program := filepath.Join(dir, t.name)
	if exists(program) {
		return program, nil
	}
	lock, err := lockFile(filepath.Join(cache, t.name+".lock"), say)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if exists(program) {
		return program, nil
	}

	// The folder gets its real name only when it is complete.
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.RemoveAll(dir)); err != nil {
		return "", err
	}
	say("building")
	start := time.Now()
	stop := every(30*time.Second, func() { say("still building after " + time.Since(start).Round(time.Second).String()) })
	_, err = goCommand(module, "build", "-ldflags", t.ldflags(), "-o", filepath.Join(partial, t.name), t.pkg)
	stop()
	if err == nil && t.finish != nil {
		err = t.finish(module, partial)
	}
	if err != nil {
		return "", err
	}
	say("built in " + time.Since(start).Round(time.Second).String())
	return program, os.Rename(partial, dir)
}

// lockFile holds an exclusive lock until the file is closed or the process ends.
func lockFile(path string, say func(string)) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		say("waiting for another process that is building it")
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", path, err), file.Close())
	}
	return file, nil
}

// every calls f at intervals. No call is running once stop returns.
func every(interval time.Duration, f func()) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(interval):
				f()
			}
		}
	}()
	return func() { done <- struct{}{} }
}

func goCommand(dir string, args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOWORK=off")
	cmd.SysProcAttr = dieWithParent()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s in %s: %w\n%s", strings.Join(args, " "), dir, err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
