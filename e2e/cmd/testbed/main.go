// Command testbed builds the test bed's programs from their pinned modules and caches them. With
// -serve it then runs a cluster, to try programs on by hand.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

func main() {
	serve := flag.Bool("serve", false, "run a cluster until interrupted")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*serve); err != nil {
		fmt.Fprintln(os.Stderr, "testbed:", err)
		os.Exit(1)
	}
}

func run(serve bool) error {
	tools, err := bed.BuildTools(os.Stderr)
	if err != nil {
		return err
	}
	for _, path := range []string{tools.Pulumi, tools.Provider, tools.YAMLHost, tools.APIServer, tools.ControllerManager, tools.Etcd} {
		fmt.Println(path)
	}
	if !serve {
		return nil
	}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := bed.StartCluster(tools)
	if err != nil {
		return err
	}
	defer cluster.Stop()
	fmt.Println("KUBECONFIG=" + cluster.Kubeconfig)
	<-interrupted.Done()
	return nil
}
