// Command single is k8sguard's Analyzer in the standard driver.
package main

import (
	"golang.org/x/tools/go/analysis/singlechecker"

	"github.com/k8sguard/k8sguard/analyzer"
)

func main() { singlechecker.Main(analyzer.Analyzer) }
