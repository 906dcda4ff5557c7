package rules

import (
	"slices"
	"testing"
	"time"

	"github.com/k8sguard/k8sguard/internal/graph"
)

func TestExpandedNames(t *testing.T) {
	for text, want := range map[string][]string{
		"$(A):$(B)": {"A", "B"}, "$$(A)": nil, "$$$(A)": {"A"}, "$A $(B": nil, "cost in $": nil, "${A}$(B)": {"B"},
	} {
		if got := expandedNames(graph.NewString(text)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestClockTicks(t *testing.T) {
	modified := time.Date(2026, 3, 4, 10, 0, 30, 0, time.UTC)
	for _, c := range []struct {
		old, current string
		want         bool
	}{
		{"2026-03-04T10:00:00Z", "2026-03-05T08:00:00Z", true},
		{"2026-03-04T11:00:00.5+01:00", "2026-03-04T11:00:00.75+01:00", true},
		{"2026-03-04 10:00:00.1 +0000 UTC m=+0.01", "2026-03-04 10:05:00.2 +0000 UTC m=+0.02", true},
		{"Wed Mar 04 2026 10:00:00 GMT+0000", "Thu Mar 05 2026 10:00:00 GMT+0000", true},
		{"Wed, 04 Mar 2026 10:00:00 GMT", "Thu, 05 Mar 2026 10:00:00 GMT", true},
		{"run-20260304100000", "run-20260304100900", true},
		{"20260304T100000Z", "20260304T100900Z", true},
		{"1772618400", "1772618500", true},
		{"1772618400000", "1772618500000", true},
		{"1772618400000000000", "1772618500000000000", true},
		{"2025-01-01T00:00:00Z", "2026-03-05T08:00:00Z", false},
		{"2026-03-04T10:00:00Z", "2026-03-04T09:00:00Z", false},
		{"v1-1772618400", "v2-1772618500", false},
		{"1000000001", "1000000002", false},
		{"1.2.3", "1.2.4", false},
	} {
		if got := isTick(c.old, c.current, modified); got != c.want {
			t.Errorf("%q to %q: got %t", c.old, c.current, got)
		}
	}
}

func TestPrintedOutputs(t *testing.T) {
	for text, want := range map[string]string{
		"http://{0xfc36de18a10}:80":                                  "pulumi.Sprintf",
		"{0xc000123450}":                                             "pulumi.Sprintf",
		"{%!s(*internal.OutputState=&{0x1})}":                        "pulumi.Sprintf",
		"a Calling [toString] on an [Output<T>] is not supported.\n": "pulumi.interpolate",
		"Calling __str__ on an Output[T] is not supported.":          "pulumi.Output.format",
		"Pulumi.Output`1[System.String]":                             "Output.Format",
		"int magic[] = {0xdeadbee0};":                                "",
		"{0xffffffffffffffff}":                                       "",
		"Output goes to stdout":                                      "",
	} {
		if got := cureFor(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAbsenceSpelledOut(t *testing.T) {
	for text, want := range map[string]bool{
		"<nil>": true, "http://host:undefined/": true, "db:None": true, "undefined": true,
		"None": false, "timeout = None": false, "mode: undefined behaviour": false, "http://host:80/Nonesuch": false,
	} {
		if got := spellsAbsence(text); got != want {
			t.Errorf("%q: got %t", text, got)
		}
	}
}
