package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An Outlet is one of the ways in which findings reach a user.
type Outlet string

const (
	// Check is k8sguard check on a complete preview.
	Check Outlet = "check"
	// Plain is k8sguard check on a plain preview, with --state.
	Plain Outlet = "plain"
	// Pack is the policy pack in a preview.
	Pack Outlet = "pack"
	// Update is the policy pack during up --skip-preview.
	Update Outlet = "update"
	// Export is k8sguard check on the state before the edit. It is compared only where a case names it.
	Export Outlet = "export"
)

// A Case is a group of resources that has nothing to do with the others in its program.
type Case struct {
	About string
	// Resources holds Pulumi names. It is empty when the case is the whole program.
	Resources []string
	Want      map[Outlet][]Finding
}

// A Finding is what a test compares of a finding. Only those that were reported have a URN and a message.
type Finding struct {
	Rule     string `json:"rule"`
	Severity string `json:"severity"`
	URN      string `json:"urn"`
	Message  string `json:"message"`
}

func (f Finding) String() string { return f.Rule + " " + f.Severity }

// Severity returns the gravest level at which the case wants a rule from an outlet, or "".
func (c Case) Severity(outlet Outlet, rule string) string {
	severity := ""
	for _, f := range c.Want[outlet] {
		if f.Rule == rule && severity != "error" {
			severity = f.Severity
		}
	}
	return severity
}

// IsLookAlike reports whether a rule must stay silent on the case, in check and in the pack.
func (c Case) IsLookAlike(rule string) bool {
	return c.Severity(Check, rule) == "" && c.Severity(Pack, rule) == ""
}

var (
	caseLine     = regexp.MustCompile(`^  # (.+) => (.+)\n`)
	resourceLine = regexp.MustCompile(`^[ +-] ([\w-]+):`)
	// namedInMessage finds a quoted name, or the one in namespace/name, whichever comes first.
	namedInMessage = regexp.MustCompile(`(?:"|\w/)([\w-]+)`)
)

// parseCases splits a program at its comments of the form "# What is special => what is wanted".
func (s *Scenario) parseCases(program string) ([]Case, error) {
	if s.Want != "" {
		want, err := parseWant(s.Rule, s.Want)
		return []Case{{About: s.About, Want: want}}, err
	}
	var cases []Case
	for line := range strings.Lines(program) {
		if m := caseLine.FindStringSubmatch(line); m != nil {
			want, err := parseWant(s.Rule, m[2])
			if err != nil {
				return nil, fmt.Errorf("%s: %w", m[1], err)
			}
			cases = append(cases, Case{About: m[1], Want: want})
		} else if m := resourceLine.FindStringSubmatch(line); m != nil && len(cases) > 0 {
			last := &cases[len(cases)-1]
			last.Resources = append(last.Resources, m[1])
		}
	}
	for _, c := range cases {
		if len(c.Resources) == 0 {
			return nil, fmt.Errorf("the case %q has no resources", c.About)
		}
	}
	return cases, nil
}

// parseWant reads, for example, "error, stale-config warning; pack nothing". The first clause is for
// Check. Plain and Pack default to that, and Update to Pack.
func parseWant(rule, text string) (map[Outlet][]Finding, error) {
	want := map[Outlet][]Finding{}
	for i, clause := range strings.Split(text, "; ") {
		outlet := Check
		if i > 0 {
			name, rest, _ := strings.Cut(clause, " ")
			if outlet, clause = Outlet(name), rest; !slices.Contains([]Outlet{Plain, Pack, Update, Export}, outlet) {
				return nil, fmt.Errorf("%q is not plain, pack, update or export", name)
			}
		}
		want[outlet] = nil
		if clause == "nothing" {
			continue
		}
		for item := range strings.SplitSeq(clause, ", ") {
			f := Finding{Rule: rule, Severity: item}
			if other, severity, named := strings.Cut(item, " "); named {
				f = Finding{Rule: other, Severity: severity}
			}
			if f.Severity != "error" && f.Severity != "warning" {
				return nil, fmt.Errorf("%q is neither an error nor a warning", item)
			}
			want[outlet] = append(want[outlet], f)
		}
	}
	for _, fallback := range [][2]Outlet{{Plain, Check}, {Pack, Check}, {Update, Pack}} {
		if _, given := want[fallback[0]]; !given {
			want[fallback[0]] = want[fallback[1]]
		}
	}
	return want, nil
}

// WantsError reports whether any case wants an error from an outlet.
func (s *Scenario) WantsError(outlet Outlet) bool {
	return slices.ContainsFunc(s.Cases, func(c Case) bool { return HasError(c.Want[outlet]) })
}

// HasError reports whether any of the findings is an error.
func HasError(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Severity == "error" })
}

// Compare describes each case for which an outlet's findings, of any rule, are not exactly those wanted.
func (s *Scenario) Compare(outlet Outlet, got []Finding) []string {
	var problems []string
	byCase := make([][]Finding, len(s.Cases))
	for _, f := range got {
		if outlet == Check && s.At != "" && f.resource() != s.At {
			problems = append(problems, fmt.Sprintf("%s: want the finding at %s:%s", outlet, s.At, Describe(f)))
		}
		if i := s.caseOf(f); i >= 0 {
			byCase[i] = append(byCase[i], f)
		} else {
			problems = append(problems, fmt.Sprintf("%s: a finding belongs to no case:%s", outlet, Describe(f)))
		}
	}
	for i, c := range s.Cases {
		if _, given := c.Want[outlet]; !given {
			continue
		}
		if want, got := summary(c.Want[outlet]), summary(byCase[i]); want != got {
			problems = append(problems, fmt.Sprintf("%s: %q: want %s, got %s%s", outlet, c.About, want, got, Describe(byCase[i]...)))
		}
	}
	return problems
}

func (s *Scenario) caseOf(f Finding) int {
	// The children of a chart or a bundle are called parent:namespace/name.
	name, _, _ := strings.Cut(f.resource(), ":")
	// The engine puts a pack's word on a removed resource on the stack, so only the message can tell.
	if m := namedInMessage.FindStringSubmatch(f.Message); m != nil && strings.Contains(f.URN, "::pulumi:pulumi:Stack::") {
		name = m[1]
	}
	return slices.IndexFunc(s.Cases, func(c Case) bool { return len(c.Resources) == 0 || slices.Contains(c.Resources, name) })
}

func (f Finding) resource() string {
	const fields = 4 // stack, project, type and name
	parts := strings.SplitN(f.URN, "::", fields)
	return parts[len(parts)-1]
}

func summary(findings []Finding) string {
	if len(findings) == 0 {
		return "nothing"
	}
	var items []string
	for _, f := range findings {
		items = append(items, f.String())
	}
	slices.Sort(items)
	return strings.Join(items, ", ")
}

// Describe lists findings for a test's failure message, each on a new line.
func Describe(findings ...Finding) string {
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "\n  %s at %s: %s", f, f.URN, f.Message)
	}
	return text.String()
}
