package analyzer

import "flag"

// The Pulumi SDK links glog, which defines -v on import. The standard drivers define -v too, and would
// panic. A flag cannot be removed, so the command line is rebuilt without it.
func init() {
	without := flag.NewFlagSet(flag.CommandLine.Name(), flag.CommandLine.ErrorHandling())
	without.Usage = flag.CommandLine.Usage
	flag.VisitAll(func(f *flag.Flag) {
		if f.Name != "v" {
			without.Var(f.Value, f.Name, f.Usage)
		}
	})
	*flag.CommandLine = *without
}
