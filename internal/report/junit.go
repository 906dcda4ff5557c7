package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/k8sguard/k8sguard/internal/finding"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

func (r *Report) writeJUnit(w io.Writer) error {
	remarks := r.remarks()
	for i, remark := range remarks {
		remarks[i] = finding.Printable(remark)
	}
	suite := junitSuite{Name: strings.TrimSpace("k8sguard " + finding.Printable(r.Subject)), Output: strings.Join(remarks, "\n")}
	for _, f := range r.Findings {
		c := junitCase{Name: finding.Printable(prefix(f.Location) + f.Message), Class: "k8sguard." + f.Rule}
		if f.Location != nil {
			c.File, c.Line = finding.Printable(f.Location.File), f.Location.Line
		}
		if f.Severity == finding.Error || r.FailOn == finding.Warning {
			c.Failure = &junitProblem{finding.Printable(f.Message), string(f.Severity), f.body()}
			suite.Failures++
		} else {
			c.Output = "warning: " + f.body()
		}
		suite.Cases = append(suite.Cases, c)
	}
	// Some readers refuse a suite without tests, so the run itself is one.
	run := junitCase{Name: "the check ran", Class: "k8sguard"}
	if r.Failure != "" {
		run.Error = &junitProblem{"k8sguard could not finish", "error", InertLines(r.Failure)}
		suite.Errors++
	}
	suite.Cases = append(suite.Cases, run)
	suite.Tests = len(suite.Cases)
	encoded, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%s%s\n", xml.Header, splitHashes(string(encoded), "&#35;"))
	return nil
}
