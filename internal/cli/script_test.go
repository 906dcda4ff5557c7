package cli_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/k8sguard/k8sguard/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"k8sguard":        func() { os.Exit(cli.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) },
		"scripted-pulumi": scriptedPulumi,
	})
}

// scriptedPulumi logs its arguments, prints the files that the environment names, and exits as told.
// The tests in e2e/gate run the real one.
func scriptedPulumi() {
	log, _ := os.OpenFile(os.Getenv("WORK")+"/pulumi.log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	fmt.Fprintln(log, strings.Join(os.Args[1:], " "), os.Getenv("PULUMI_ENABLE_STREAMING_JSON_PREVIEW")+os.Getenv("PULUMI_OPTION_SHOW_SECRETS"))
	command := strings.ToUpper(os.Args[1])
	content, _ := os.ReadFile(os.Getenv(command + "_STDOUT"))
	fmt.Print(string(content))
	fmt.Fprint(os.Stderr, os.Getenv(command+"_STDERR"))
	code, _ := strconv.Atoi(os.Getenv(command + "_EXIT"))
	os.Exit(code)
}

func TestScripts(t *testing.T) {
	recordings, err := filepath.Abs("../../testdata/recorded")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits CODE ARGS... runs k8sguard.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				code, err := 0, ts.Exec("k8sguard", args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				if ts.Check(err); strconv.Itoa(code) != args[0] {
					ts.Fatalf("exit code %d, want %s", code, args[0])
				}
			},
			// recorded RULE/NAME unpacks what the real engine printed for a scenario.
			"recorded": func(ts *testscript.TestScript, _ bool, args []string) {
				packed, _ := filepath.Glob(filepath.Join(recordings, args[0], "*.gz"))
				for _, path := range packed {
					unzipped, err := gzip.NewReader(strings.NewReader(ts.ReadFile(path)))
					ts.Check(err)
					content, err := io.ReadAll(unzipped)
					ts.Check(errors.Join(err, os.WriteFile(ts.MkAbs(strings.TrimSuffix(filepath.Base(path), ".gz")), content, 0o644)))
				}
			},
			// resave FORM FROM TO
			"resave": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.WriteFile(ts.MkAbs(args[2]), []byte(forms[args[0]](ts.ReadFile(args[1]))), 0o644))
			},
			// scripted makes scriptedPulumi the only pulumi on PATH.
			"scripted": func(ts *testscript.TestScript, _ bool, _ []string) {
				program, err := exec.LookPath("scripted-pulumi")
				ts.Check(errors.Join(err, os.Mkdir(ts.MkAbs("bin"), 0o755)))
				ts.Check(os.WriteFile(ts.MkAbs("bin/pulumi"), fmt.Appendf(nil, "#!/bin/sh\nexec '%s' \"$@\"\n", program), 0o755))
			},
		},
		Setup: func(env *testscript.Env) error {
			own, _, _ := strings.Cut(env.Getenv("PATH"), string(os.PathListSeparator))
			env.Setenv("PATH", filepath.Join(env.WorkDir, "bin")+string(os.PathListSeparator)+own)
			return nil
		},
	})
}

// forms are the ways in which shells and editors save a file.
var forms = map[string]func(string) string{
	"bom":  func(text string) string { return "\uFEFF" + text },
	"crlf": func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"powershell": func(text string) string {
		var encoded []byte
		for _, unit := range utf16.Encode([]rune("\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"))) {
			encoded = append(encoded, byte(unit), byte(unit>>8))
		}
		return string(encoded)
	},
	"warnings": func(text string) string {
		return "warning: A new version of Pulumi is available {3.1}\n" + text + "\nwarning: done\n"
	},
	"gzip": func(text string) string {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = io.WriteString(w, text)
		_ = w.Close()
		return packed.String()
	},
	"half": func(text string) string { return text[:len(text)/2] },
}
