package bed

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// ProductEnv names the variable that points at a folder with prebuilt k8sguard and
// pulumi-analyzer-k8sguard binaries, to test in place of the checkout's.
const ProductEnv = "K8SGUARD_BED_PRODUCT"

// What the tests of one binary share. Each part is made on first use.
var (
	underMain bool
	atExit    struct {
		sync.Mutex
		cleanups []func()
	}
	sharedTools   = sync.OnceValues(func() (Tools, error) { return BuildTools(os.Stderr) })
	sharedProduct = sync.OnceValues(buildProduct)
	sharedCluster = sync.OnceValues(func() (*Cluster, error) {
		tools, err := sharedTools()
		if err != nil {
			return nil, err
		}
		cluster, err := StartCluster(tools)
		if err == nil {
			onExit(cluster.Stop)
		}
		return cluster, err
	})
)

// Main runs the tests, then stops and removes what they shared. Call it from TestMain.
func Main(m *testing.M) int {
	underMain = true
	code := m.Run()
	for _, cleanup := range atExit.cleanups {
		cleanup()
	}
	return code
}

func onExit(cleanup func()) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.cleanups = append(atExit.cleanups, cleanup)
}

func shared[T any](t testing.TB, get func() (T, error)) T {
	t.Helper()
	if !underMain {
		t.Fatal("the test bed needs: func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }")
	}
	value, err := get()
	check(t, err)
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// SharedTools returns the test bed's programs, building them if the cache lacks them.
func SharedTools(t testing.TB) Tools {
	t.Helper()
	return shared(t, sharedTools)
}

// SharedCluster returns this test binary's control plane. Tests keep apart by using their own namespaces.
func SharedCluster(t testing.TB) *Cluster {
	t.Helper()
	return shared(t, sharedCluster)
}

// Root returns the checkout's folder.
func Root(t testing.TB) string {
	t.Helper()
	root, err := findRoot()
	check(t, err)
	return root
}

// Binaries holds the absolute paths of the product's programs.
type Binaries struct {
	CLI  string // k8sguard
	Pack string // pulumi-analyzer-k8sguard
}

// Product returns the product's programs, built from the checkout once per test binary.
func Product(t testing.TB) Binaries {
	t.Helper()
	return shared(t, sharedProduct)
}

func buildProduct() (Binaries, error) {
	dir := os.Getenv(ProductEnv)
	if dir == "" {
		root, err := findRoot()
		if err != nil {
			return Binaries{}, err
		}
		if dir, err = os.MkdirTemp("", "k8sguard-product-"); err != nil {
			return Binaries{}, err
		}
		onExit(func() { _ = os.RemoveAll(dir) })
		if _, err := goCommand(root, "build", "-ldflags", "-w", "-o", dir+"/", "./cmd/k8sguard", "./cmd/pulumi-analyzer-k8sguard"); err != nil {
			return Binaries{}, err
		}
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Binaries{}, err
	}
	product := Binaries{CLI: filepath.Join(dir, "k8sguard"), Pack: filepath.Join(dir, "pulumi-analyzer-k8sguard")}
	for _, path := range []string{product.CLI, product.Pack} {
		if !exists(path) {
			return Binaries{}, fmt.Errorf("%s names a folder without %s", ProductEnv, path)
		}
	}
	return product, nil
}

// Eventually polls until condition returns nil, and fails the test with its last error if it never does.
func Eventually(t testing.TB, condition func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		err := condition()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("still after %v: %v", patience, err)
		}
		time.Sleep(pause)
	}
}
