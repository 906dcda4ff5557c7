// Command k8sguard finds Kubernetes hazards in Pulumi previews, state and Go source.
package main

import (
	"context"
	"os"

	"github.com/k8sguard/k8sguard/internal/cli"
)

func main() {
	if isVetInvocation(os.Args[1:]) {
		runVet()
	}
	os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
