package graph

// Graph is a program's resources, the state before them when that is known, and the steps between.
type Graph struct {
	New *Snapshot
	// Old is nil if there is no update to judge: in source, in a lone export, or when Blind.
	Old *Snapshot

	// FromSource is set if the linter built the graph.
	FromSource bool
	// Arriving is set while a pack is still being told resources: it has no new edges or removals yet.
	Arriving bool
	// Applying is set if the update is being carried out, not previewed.
	Applying bool
	// Predicted is set if the steps are a pack's prediction, made with no word of --target or --replace.
	Predicted bool
	// Excerpt is set if unchanged resources are missing from both snapshots.
	Excerpt bool
	// ChangesOnly is set if unchanged resources were taken from the previous state, old URNs and edges too.
	ChangesOnly bool
	// Blind is set if there is a previous state and the pack could not read it.
	Blind bool

	Ambient Ambient

	steps []*Step
	// byResource finds a step from either of its resources.
	byResource map[*Resource]*Step
}

// Ambient is what governs providers from outside their own inputs.
type Ambient struct {
	// Env holds the provider's PULUMI_K8S_ variables.
	Env map[string]string
	// VerbatimNames is set if pulumi:autonaming adds no suffix.
	VerbatimNames bool
}

// Op is what a step does.
type Op uint8

// The operations. Import takes over a live object, and Read only looks at one.
const (
	Same Op = iota
	Create
	Update
	Replace
	Delete
	Import
	Read
)

func (op Op) String() string {
	return [...]string{"same", "create", "update", "replace", "delete", "import", "read"}[op]
}

// Trigger is what makes a step a replacement.
type Trigger uint8

const (
	// ByChange means that a change in Step.Changes forces it.
	ByChange Trigger = iota
	// ByCascade means that the delete-first replacement of Step.Root takes the resource with it.
	ByCascade
	// ByProvider means that the resource's provider is replaced or now points elsewhere.
	ByProvider
	// ByRequest means --replace, a taint, replaceWith, deletedWith or a replacement trigger.
	ByRequest
	// ByUnseen means that the preview failed before it printed the step and its cause.
	ByUnseen
	// ByAbsence means that an earlier update deleted the resource and did not get to create it.
	ByAbsence
)

// Step is what an update does to one resource. With a Doubt, it is the worst that may happen.
type Step struct {
	Op Op
	// Old is nil for a creation, and New for a deletion.
	Old, New *Resource
	Changes  []Change
	Doubt    Doubt

	Trigger     Trigger
	DeleteFirst bool
	// Victims are the dependents that a delete-first replacement deletes before itself, each after
	// the resource whose output it uses. They are deleted in the reverse order.
	Victims []Victim
	// Root is the replacement whose victim this resource is.
	Root *Step
}

// Victim is a resource that a cascade reaches.
type Victim struct {
	Resource *Resource
	// Via is the resource through which the cascade arrives.
	Via *Resource
	// Property is the input that uses Via's output. It is empty if Via is the provider or deletedWith.
	Property string
}

// Writes reports whether the step sends the resource to its provider. A nil step does not.
func (s *Step) Writes() bool {
	return s != nil && (s.Op == Create || s.Op == Update || s.Op == Replace)
}

// Does reports whether there is a step and it has the operation.
func (s *Step) Does(op Op) bool { return s != nil && s.Op == op }

// Forcing returns the changes that force the replacement.
func (s *Step) Forcing() []Change {
	var forcing []Change
	for _, c := range s.Changes {
		if c.Forces {
			forcing = append(forcing, c)
		}
	}
	return forcing
}

// AddStep records a step. Its resources belong to the graph's snapshots.
func (g *Graph) AddStep(s *Step) {
	if g.byResource == nil {
		g.byResource = make(map[*Resource]*Step, 2*len(g.Old.Resources()))
	}
	g.steps = append(g.steps, s)
	for _, r := range []*Resource{s.Old, s.New} {
		if r != nil {
			g.byResource[r] = s
		}
	}
}

// Steps returns every step, in the order in which they were added.
func (g *Graph) Steps() []*Step { return g.steps }

// Step returns the step of an old or new resource, or nil if it has none, or none yet.
func (g *Graph) Step(r *Resource) *Step { return g.byResource[r] }
