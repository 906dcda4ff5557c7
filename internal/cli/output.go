package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/k8sguard/k8sguard/internal/files"
	"github.com/k8sguard/k8sguard/internal/report"
)

// output is one report to write. An empty file means stdout.
type output struct {
	format report.Format
	file   string
}

func parseOutputs(values []string) ([]output, error) {
	var outputs []output
	taken := map[string]report.Format{}
	for _, value := range values {
		name, file, toFile := strings.Cut(value, "=")
		if !slices.Contains(report.Formats(), name) {
			return nil, oneOf("format", name, report.Formats())
		}
		if toFile && file == "" {
			return nil, fmt.Errorf("--format %s lacks its file", value)
		}
		o, destination := output{format: report.Format(name)}, "stdout"
		if toFile && file != "-" {
			o.file, destination = file, files.Real(file)
		}
		if earlier, ok := taken[destination]; ok {
			return nil, fmt.Errorf("the %s and %s reports both go to %s; give one a file of its own, as in --format %[2]s=FILE", earlier, name, destination)
		}
		taken[destination] = o.format
		outputs = append(outputs, o)
	}
	if _, ok := taken["stdout"]; !ok {
		outputs = append(outputs, output{format: report.Text})
	}
	return outputs, nil
}

func (o output) write(r *report.Report, stdout io.Writer) error {
	if o.file == "" {
		return r.Write(stdout, o.format, os.Getenv("NO_COLOR") == "" && isTerminal(stdout))
	}
	var content bytes.Buffer
	err := r.Write(&content, o.format, false)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(o.file), 0o777)
	}
	if err == nil {
		err = os.WriteFile(o.file, content.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("writing the %s report: %w", o.format, err)
	}
	return nil
}

// spare fails if a report would overwrite one of the run's inputs, and then writes none.
func (s *session) spare(inputs ...string) error {
	for _, o := range s.outputs {
		for _, input := range inputs {
			if o.file != "" && files.Real(o.file) == files.Real(input) {
				s.outputs = nil
				return fmt.Errorf("the %s report would overwrite the input %s", o.format, input)
			}
		}
	}
	return nil
}
