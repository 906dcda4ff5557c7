package main

import (
	"os"

	"github.com/k8sguard/k8sguard/internal/source/vet"
)

// isVetInvocation reports whether go vet or go fix started the program. The arguments exclude its name.
func isVetInvocation(args []string) bool { return vet.Invoked(args) }

// runVet does not return.
func runVet() { os.Exit(vet.Run(os.Args[1:], os.Stdout, os.Stderr)) }
