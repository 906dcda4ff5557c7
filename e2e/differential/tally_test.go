package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A tally counts cases by section and name.
type tally map[[2]string]int

const agreement, steps, reasons, cascades = "agreement", "steps", "reasons for a replacement", "cascades"

func (t tally) add(section, name string, count int) { t[[2]string{section, name}] += count }

// required are the cases without which agreement would say too little.
var required = map[string][]string{
	steps: {
		"same", "create", "update", "delete", "replace, create-first", "replace, delete-first", "replace, as a victim",
		"delete, as a victim", "under an alias",
	},
	reasons: {"a field", "provider", "deletedWith or replaceWith", "taint", "deleted by an earlier update"},
	cascades: {
		"no victim", "one victim", "several victims", "several hops", "from a provider", "through spec", "through metadata",
		"through data", "through deletedWith or replaceWith", "along an edge that the edit removed",
		"dependent spared", "dependent spared by coming first",
	},
}

func (t tally) missing() []string {
	var missing []string
	for section, names := range required {
		for _, name := range names {
			if t[[2]string{section, name}] == 0 {
				missing = append(missing, section+": "+name)
			}
		}
	}
	return missing
}

// observe counts what the engine did, with no regard to what was predicted.
func (t tally) observe(b *batch, e *truth) {
	byGroup := map[int][]subject{}
	for s := range e.old {
		byGroup[s.group()] = append(byGroup[s.group()], s)
	}
	for s, o := range e.outcomes {
		if !s.judged() {
			continue
		}
		name, step := o.op, e.registered[s]
		switch {
		case o.root.urn != "":
			name += ", as a victim"
		case o.op == "replace":
			name += map[bool]string{true: ", delete-first", false: ", create-first"}[o.deleteFirst]
			t.add(reasons, reason(e.old[s], step), 1)
			if o.deleteFirst {
				t.observeCascade(b, e, s, byGroup[s.group()])
			}
		}
		t.add(steps, name, 1)
		t.add(steps, "in all", 1)
		if step.URN != "" && step.URN != s.urn {
			t.add(steps, "under an alias", 1)
		}
	}
}

func reason(old *engineState, step engineStep) string {
	switch why := strings.Join(step.ReplaceReasons, " "); {
	case old.PendingReplacement:
		return "deleted by an earlier update"
	case why == "provider":
		return why
	case why == "deletedWith" || why == "replaceWith":
		return "deletedWith or replaceWith"
	case why == "id":
		return "taint"
	}
	return "a field"
}

func (t tally) observeCascade(b *batch, e *truth, root subject, group []subject) {
	victims := e.outcomes[root].victims
	if root.group() == shared {
		t.add(cascades, "from a provider", 1)
		return
	}
	seen := map[string]bool{[]string{"no victim", "one victim", "several victims"}[min(len(victims), 2)]: true}
	for _, s := range group {
		old, taken := e.old[s], slices.Contains(victims, s)
		if taken && !old.needs(root.urn) && !old.goesWith(root.urn) {
			seen["several hops"] = true
		}
		if taken && old.goesWith(root.urn) {
			seen["through deletedWith or replaceWith"] = true
		}
		for property, urns := range old.PropertyDependencies {
			switch current := e.registered[s].NewState; {
			case !slices.Contains(urns, root.urn):
			case taken:
				seen["through "+map[bool]string{true: property, false: "another property"}[slices.Contains([]string{"spec", "metadata", "data"}, property)]] = true
				if current != nil && !slices.Contains(current.PropertyDependencies[property], e.registered[root].URN) {
					seen["along an edge that the edit removed"] = true
				}
			case current != nil && b.registersFirst(current.URN.Name(), e.registered[root].URN.Name()):
				seen["dependent spared by coming first"] = true
			case e.outcomes[s].root.urn == "":
				seen["dependent spared"] = true
			}
		}
	}
	for name := range seen {
		t.add(cascades, name, 1)
	}
}

func (b *batch) registersFirst(name, other string) bool {
	position := func(name string) int {
		return slices.IndexFunc(b.Groups[groupOf(name)].Members[after], func(m member) bool { return m.Name == name })
	}
	return position(name) < position(other)
}

func (t tally) String() string {
	var b strings.Builder
	section := ""
	for _, key := range slices.SortedFunc(maps.Keys(t), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		if key[0] != section {
			section = key[0]
			fmt.Fprintf(&b, "\n%s", section)
		}
		fmt.Fprintf(&b, "\n%7d  %s", t[key], key[1])
	}
	return b.String()
}
