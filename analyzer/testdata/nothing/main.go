// Command nothing is the yardstick: an analyzer that does nothing, in the standard driver.
package main

import (
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/singlechecker"
)

func main() {
	singlechecker.Main(&analysis.Analyzer{Name: "nothing", Doc: "do nothing", Run: func(*analysis.Pass) (any, error) { return nil, nil }})
}
