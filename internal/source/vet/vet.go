// Package vet answers the protocol of go vet -vettool and go fix -fixtool.
//
// It does not use unitchecker, which type-checks every dependency from source, the SDKs included, and
// lets the go command cache a result that an edit to a helper's body or to .k8sguard.yaml has outdated.
package vet

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/gate"
	"github.com/k8sguard/k8sguard/internal/source"
	"github.com/k8sguard/k8sguard/internal/source/program"
)

// Invoked reports whether the arguments are the go command's.
func Invoked(args []string) bool {
	if len(args) == 0 {
		return false
	}
	last := args[len(args)-1]
	onlyFlagsBefore := !slices.ContainsFunc(args[:len(args)-1], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return onlyFlagsBefore && (last == "-V=full" || last == "-flags" || strings.HasSuffix(last, ".cfg"))
}

// unit is the part of the go command's vet.cfg that is needed.
type unit struct {
	ID, Dir, ImportPath, GoVersion string
	ModulePath, ModuleVersion      string
	Module                         *struct{ Path, Version string }
	GoFiles                        []string
	ImportMap, PackageFile         map[string]string
	// VetxOnly is set on a package that is only a dependency of those being checked.
	VetxOnly                  bool
	VetxOutput                string
	Stdout, FixArchive        string
	SucceedOnTypecheckFailure bool
}

type options struct{ json, fix, diff bool }

// Run does what the go command asks, and returns the exit code.
func Run(args []string, stdout, stderr io.Writer) int {
	var o options
	flags := flag.NewFlagSet("k8sguard", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.BoolVar(&o.json, "json", false, "emit JSON output")
	flags.BoolVar(&o.fix, "fix", false, "apply the suggested fixes")
	flags.BoolVar(&o.diff, "diff", false, "with -fix, print a diff instead")
	flags.Int("c", -1, "lines of context, which the go command shows")
	var err error
	switch last := args[len(args)-1]; last {
	case "-V=full":
		err = printVersion(stdout)
	case "-flags":
		err = printFlags(stdout, flags)
	default:
		if err = flags.Parse(args); err == nil {
			err = runUnit(last, o, stdout, stderr)
		}
	}
	if err == nil {
		return 0
	}
	if !errors.Is(err, errFindings) {
		fmt.Fprintln(stderr, "k8sguard:", err)
	}
	return 1
}

var errFindings = errors.New("there are findings")

// printVersion gives the go command the key for its cache.
func printVersion(w io.Writer) error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	// Only the emptiness of dependencies' facts is ever cached, so hashing the whole binary would buy nothing.
	_, err = fmt.Fprintf(w, "k8sguard version devel buildID=%x\n", sha256.Sum256(fmt.Appendln(nil, info.Size(), info.ModTime().UnixNano())))
	return err
}

func printFlags(w io.Writer, flags *flag.FlagSet) error {
	type description struct {
		Name, Usage string
		Bool        bool
	}
	var all []description
	flags.VisitAll(func(f *flag.Flag) { all = append(all, description{f.Name, f.Usage, f.DefValue == "false"}) })
	return json.NewEncoder(w).Encode(all)
}

func runUnit(configFile string, o options, stdout, stderr io.Writer) (err error) {
	content, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	var u unit
	if err := json.Unmarshal(content, &u); err != nil {
		return fmt.Errorf("%s is not a configuration of go vet: %w", configFile, err)
	}
	if u.VetxOnly {
		return u.skip()
	}
	if u.Stdout != "" {
		file, createErr := os.Create(u.Stdout)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		stdout = file
	}
	pkg, report, err := u.check()
	switch {
	case err != nil:
		return err
	case o.fix:
		return u.applyFixes(pkg, report, o.diff, stdout)
	case o.json:
		return writeJSON(stdout, u.ID, pkg, report)
	}
	return writePlain(stderr, pkg, report)
}

// skip answers for a dependency. The go command caches a run only if it writes facts, and would then
// take the silence for the package's result. So only packages that nobody edits or checks get any.
func (u *unit) skip() error {
	if u.Module != nil {
		u.ModulePath, u.ModuleVersion = u.Module.Path, u.Module.Version
	}
	if u.VetxOutput == "" || (u.ModulePath != "" && u.ModuleVersion == "") {
		return nil
	}
	return os.WriteFile(u.VetxOutput, nil, 0o666)
}

func (u *unit) check() (*program.Package, source.Report, error) {
	module := program.FindModule(u.Dir)
	if !module.Matters(slices.Collect(maps.Values(u.ImportMap))) {
		return nil, source.Report{}, nil
	}
	pkg, err := module.Check(u.ImportPath, u.GoFiles, u.GoVersion, u.PackageFile)
	if err != nil {
		if u.SucceedOnTypecheckFailure {
			err = nil
		}
		return nil, source.Report{}, err
	}
	g, err := gate.Load(u.Dir)
	if err != nil {
		return nil, source.Report{}, err
	}
	g.SawFiles()
	report, err := source.Check(module, pkg, g)
	return pkg, report, err
}
