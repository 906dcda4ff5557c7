package differential

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
)

type dice struct{ *rand.Rand }

func (d dice) chance(percent int) bool { return d.IntN(100) < percent }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// The roles of a batch's explicit providers. A member with none has the default provider.
const (
	mutable    = "mutable"
	clientSide = "clientside"
	retuned    = "retuned"
	moved      = "moved"
	evicting   = "evicting"
)

// generate makes a batch. Every round of one seed has the same first program, and edits of its own.
func generate(seed uint64, round, groups int) batch {
	stream := func(round, index int) dice { return dice{rand.New(rand.NewPCG(seed, uint64(round)<<32+uint64(index)))} }
	d := stream(0, 0)
	b := batch{Seed: seed, Env: map[string]string{}, Verbatim: seed%8 == 0}
	if seed%4 == 3 {
		b.Env[pick(d, "PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE", "PULUMI_K8S_ENABLE_SECRET_MUTABLE")] = "true"
	}
	// Round 0 goes on with the dice that made the first program.
	editing := func(d dice, index int) dice {
		if round == 0 {
			return d
		}
		return stream(round, index)
	}
	b.Providers = editing(d, 0).providers(seed)
	for index := range groups {
		d := stream(0, index+1)
		old := d.members(index)
		b.Groups = append(b.Groups, editing(d, index+1).edited(old))
	}
	return b
}

func (d dice) providers(seed uint64) [2][]provider {
	flags := map[string]string{"enableConfigMapMutable": "true", "enableSecretMutable": "true"}
	pinned := func(id string) map[string]string { return map[string]string{"clusterIdentifier": id} }
	old := []provider{
		{Role: mutable, Name: mutable, Settings: flags, Secret: seed%3 == 0},
		{Role: clientSide, Name: clientSide, Settings: map[string]string{"enableServerSideApply": "false"}},
		{Role: retuned, Name: retuned},
		{Role: moved, Name: moved},
		{Role: evicting, Name: evicting, DeleteBeforeReplace: true},
	}
	edited := slices.Clone(old)
	edited[3].Address, edited[4].Address = 1, 1
	switch seed % 5 {
	case 0:
		old[2].Settings = flags
	case 1:
		edited[2].Settings = flags
	case 2:
		edited[2].Settings = map[string]string{"namespace": otherNamespace}
	case 3:
		old[2].Settings, edited[2].Settings, edited[2].Address = pinned("a"), pinned("a"), 1
	case 4:
		old[2].Settings, edited[2].Settings = pinned("a"), pinned("b")
	}
	for i := range edited {
		if seed > 1 && d.chance(20) {
			edited[i].Name += "2"
			if d.chance(60) {
				edited[i].Alias = old[i].Name
			}
		}
	}
	return [2][]provider{old, edited}
}

func (d dice) role() string {
	if d.chance(55) {
		return ""
	}
	return pick(d, mutable, mutable, mutable, mutable, clientSide, clientSide, retuned, retuned, moved, evicting)
}

func (d dice) members(index int) []member {
	role := d.role()
	var old []member
	for range 2 + d.IntN(3) {
		old = append(old, d.member(index, old, role))
	}
	settle(old)
	for i := range old {
		if old[i].Kind != component && d.chance(3) {
			old[i].Mishap = pick(d, mishaps...)
		}
	}
	return old
}

func (d dice) edited(old []member) group {
	g := group{Members: [2][]member{old, clone(old)}}
	// Most groups replace their first object. Some also unhook its dependent, as a user does who fears a cascade.
	unhooked := false
	if first := slices.IndexFunc(old, func(m member) bool { return m.Kind != component }); d.chance(70) {
		g.edit(d, pick(d, "frozen", "frozen", "frozen", "value"), first)
		if unhooked = first+1 < len(old) && d.chance(30); unhooked {
			g.edit(d, pick(d, "drop use", "drop use", "drop use", "use to dependsOn"), first+1)
		}
	}
	for wanted := len(g.Edits) + d.IntN(3); len(g.Edits) < max(wanted, 1); {
		g.edit(d, pick(d, editNames...), d.IntN(len(g.Members[after])))
	}
	settle(g.Members[after])
	for i, m := range g.Members[after] {
		if m.Alias != "" {
			g.Members[after][i].Alias = ""
			if was := find(old, m.Key); was != nil && urnOf(old, was) != urnOf(g.Members[after], &m) {
				g.Members[after][i].Alias = urnOf(old, was)
			}
		}
	}
	if unhooked || d.chance(30) {
		g.Members[after] = d.shuffle(g.Members[after])
	}
	return g
}

var kindNames = slices.Sorted(maps.Keys(kinds))

func (d dice) kind(root bool) string {
	var urn []string
	for _, name := range kindNames {
		weight := kinds[name].weight
		if root {
			weight = kinds[name].rootWeight
		}
		urn = append(urn, slices.Repeat([]string{name}, weight)...)
	}
	return pick(d, urn...)
}

func (d dice) member(group int, earlier []member, role string) member {
	key := len(earlier) + 1
	m := member{Key: key, Name: fmt.Sprintf("g%d-%d", group, key), Value: "a", Frozen: "a", Provider: role}
	if key == 1 && d.chance(6) {
		m.Kind = component
		return m
	}
	m.Kind = d.kind(len(objects(earlier, key)) == 0)
	if d.chance(8) {
		m.Provider = d.role()
	}
	if d.chance(68) {
		m.ObjectName = m.Name + "-fixed"
	}
	m.Namespace, m.Label = pick(d, "", "", "default", otherNamespace), pick(d, "", "a")
	m.Variant, m.Immutable, m.Secret = pick(d, 0, 0, 1, 2), d.chance(15), d.chance(5)
	for range pick(d, 0, 1, 1, 1, 1, 1, 2, 2) {
		d.addUse(&m, earlier)
	}
	for _, option := range options {
		if d.chance(option.percent) {
			option.toggle(d, &m, earlier)
		}
	}
	if len(earlier) > 0 && earlier[0].Kind == component && d.chance(60) {
		m.Parent = 1
	}
	return m
}

// objects lists the keys below key that are not components.
func objects(members []member, key int) []int {
	var keys []int
	for _, m := range members {
		if m.Key < key && m.Kind != component {
			keys = append(keys, m.Key)
		}
	}
	return keys
}

// target picks an object for an edge from m, most often the latest, so that chains form. It is 0 if there is none.
func (d dice) target(m *member, members []member) int {
	keys := objects(members, m.Key)
	if len(keys) == 0 {
		return 0
	}
	return pick(d, append(keys, keys[len(keys)-1])...)
}

func (d dice) addUse(m *member, members []member) {
	u := use{Of: d.target(m, members), Output: pick(d, "name", "name", "name", "uid", "id")}
	if u.Of == 0 {
		return
	}
	u.Into = pick(d, inBody, inBody, inBody, inBody, inBody, inBody, inFrozen, inAnnotation, inAnnotation, inName)
	// A new Namespace lacks, for a moment, the service account that a Pod needs.
	if find(members, u.Of).Kind == namespace && m.Kind != pod && d.chance(80) {
		u.Output, u.Into = "name", inNamespace
	}
	m.Uses = append(m.Uses, u)
}

type option struct {
	name string
	// percent is how many members start with it.
	percent int
	toggle  func(d dice, m *member, members []member)
}

var options = []option{
	{"deleteBeforeReplace", 22, func(d dice, m *member, _ []member) {
		if m.DeleteBeforeReplace == nil || d.chance(30) {
			m.DeleteBeforeReplace = new(d.chance(65))
		} else {
			m.DeleteBeforeReplace = nil
		}
	}},
	{"retainOnDelete", 5, func(_ dice, m *member, _ []member) { m.RetainOnDelete = !m.RetainOnDelete }},
	{"ignoreChanges", 12, func(d dice, m *member, _ []member) { d.togglePath(&m.IgnoreChanges, m) }},
	{"replaceOnChanges", 10, func(d dice, m *member, _ []member) { d.togglePath(&m.ReplaceOnChanges, m, "*", "*") }},
	{"dependsOn", 15, func(d dice, m *member, members []member) {
		if key := d.target(m, members); key != 0 && m.DependsOn == nil {
			m.DependsOn = []int{key}
		} else {
			m.DependsOn = nil
		}
	}},
	{"parent", 8, func(d dice, m *member, members []member) { d.toggleEdge(&m.Parent, m, members) }},
	{"deletedWith", 6, func(d dice, m *member, members []member) { d.toggleEdge(&m.DeletedWith, m, members) }},
	{"replaceWith", 3, func(d dice, m *member, members []member) { d.toggleEdge(&m.ReplaceWith, m, members) }},
}

func (d dice) togglePath(paths *[]string, m *member, more ...string) {
	if *paths != nil {
		*paths = nil
		return
	}
	own := kinds[m.Kind].paths
	*paths = []string{pick(d, slices.Concat(own, own, more, []string{"metadata", "metadata.labels", "metadata.annotations", "metadata.name"})...)}
}

func (d dice) toggleEdge(edge *int, m *member, members []member) {
	if *edge != 0 {
		*edge = 0
	} else {
		*edge = d.target(m, members)
	}
}

// settle removes what Pulumi or the provider would refuse.
func settle(members []member) {
	for i := range members {
		m := &members[i]
		missing := func(key int) bool { return find(members, key) == nil }
		m.Uses = slices.DeleteFunc(m.Uses, func(u use) bool { return missing(u.Of) })
		m.DependsOn = slices.DeleteFunc(m.DependsOn, missing)
		for _, edge := range []*int{&m.Parent, &m.DeletedWith, &m.ReplaceWith} {
			if missing(*edge) {
				*edge = 0
			}
		}
		// A child inherits its parent's provider.
		if parent := find(members, m.Parent); parent != nil && parent.Kind != component && m.Provider == "" {
			m.Provider = parent.Provider
		}
		if m.Kind == patch {
			if m.ObjectName == "" {
				m.ObjectName = m.Name + "-patched"
			}
			if m.Provider == clientSide {
				m.Provider = mutable
			}
		}
	}
}

func clone(members []member) []member {
	members = slices.Clone(members)
	for i := range members {
		members[i].Uses, members[i].DependsOn = slices.Clone(members[i].Uses), slices.Clone(members[i].DependsOn)
	}
	return members
}

// shuffle returns another order of registration that the edges allow.
func (d dice) shuffle(members []member) []member {
	var order []member
	for len(members) > 0 {
		i := d.IntN(len(members))
		if !slices.ContainsFunc(members[i].needs(), func(key int) bool { return find(order, key) == nil }) {
			order = append(order, members[i])
			members = slices.Delete(members, i, i+1)
		}
	}
	return order
}

// editNames has the commoner edits more than once.
var editNames = []string{
	"value", "value", "value", "frozen", "label", "variant", "variant", "immutable", "secret", "object name", "naming", "naming",
	"namespace", "provider", "provider", "rename", "alias", "alias", "reparent", "remove", "remove", "add",
	"add use", "drop use", "use to dependsOn", "option", "option", "option",
}

// edit changes the member at an index, and does nothing where the edit does not apply.
func (g *group) edit(d dice, name string, index int) {
	members := g.Members[after]
	m := &members[index]
	if m.Kind == component {
		return
	}
	other := func(field *string, a, b string) { *field = map[bool]string{true: b, false: a}[*field == a] }
	key := m.Key
	switch name {
	case "value":
		m.Value += "b"
	case "frozen":
		m.Frozen += "b"
	case "label":
		other(&m.Label, "a", pick(d, "", "b"))
	case "variant":
		m.Variant = (m.Variant + 1 + d.IntN(2)) % 3
	case "immutable":
		m.Immutable, m.Value = !m.Immutable, pick(d, m.Value, "c")
	case "secret":
		m.Secret = !m.Secret
	case "object name":
		m.ObjectName = m.Name + "-renamed"
	case "naming":
		other(&m.ObjectName, "", pick(d, m.Name+"-fixed", m.Name))
	case "namespace":
		other(&m.Namespace, "", pick(d, "default", otherNamespace))
	case "provider":
		other(&m.Provider, pick(d, mutable, clientSide, retuned, moved, evicting, ""), "")
	case "rename":
		m.Name += "x"
	case "alias":
		m.Name, m.Alias = m.Name+"y", "wanted"
	case "reparent":
		d.toggleEdge(&m.Parent, m, members)
		m.Alias = "wanted"
	case "remove":
		if len(objects(members, len(members)+10)) < 2 {
			return
		}
		g.Members[after] = slices.Delete(members, index, index+1)
	case "add":
		if len(members) != len(g.Members[before]) || members[len(members)-1].Key != len(members) {
			return
		}
		g.Members[after] = append(members, d.member(groupOf(m.Name), members, m.Provider))
	case "add use":
		d.addUse(m, members)
	case "drop use", "use to dependsOn":
		if len(m.Uses) == 0 {
			return
		}
		if name != "drop use" {
			m.DependsOn = append(m.DependsOn, m.Uses[0].Of)
		}
		m.Uses = m.Uses[1:]
	case "option":
		option := pick(d, options...)
		option.toggle(d, m, members)
		name = option.name
	}
	g.Edits = append(g.Edits, fmt.Sprintf("%d: %s", key, name))
}
