// Package stacks finds Pulumi projects and their stacks, and reads the state of many at once.
package stacks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/k8sguard/k8sguard/internal/export"
	"github.com/k8sguard/k8sguard/internal/load"
	"github.com/k8sguard/k8sguard/internal/stacks/stackgraph"
)

// The defaults of a Request.
const (
	DefaultParallel = 8
	DefaultTimeout  = 2 * time.Minute
)

// Request says which stacks to read, and how.
type Request struct {
	Places []Place
	// Stdin is read for the place "-".
	Stdin io.Reader
	// Parallel bounds the commands and files that are open at once, and Timeout each command.
	Parallel int
	Timeout  time.Duration
	// Progress, if set, is called after each project is listed and each stack is read, never concurrently.
	Progress func(Step)

	// skip tells the stacks, as project/stack, that need not be read.
	skip func(id string) bool
	// strict makes it a failure if no backend has a stack for one of the folders.
	strict bool
}

// Place is a folder to search for projects, or an export.
type Place struct {
	Path string
	// Only holds patterns of stack names, which may have an organization. Empty means all.
	Only []string
}

func (p Place) wants(qualified string) bool {
	return len(p.Only) == 0 || slices.ContainsFunc(p.Only, func(pattern string) bool {
		return stackgraph.Matches(pattern, qualified) || stackgraph.Matches(pattern, path.Base(qualified)) ||
			// Pulumi lists the default organization's stacks without it.
			(!strings.Contains(qualified, "/") && stackgraph.Matches(path.Base(pattern), qualified))
	})
}

// Step is a unit of progress.
type Step struct {
	// Activity is "listed" or "read".
	Activity, Subject string
	Done, Total       int
	// ByPulumi is unset for the reading of a file.
	ByPulumi bool
}

// Member is a stack and where it came from.
type Member struct {
	*stackgraph.Stack
	// Source is nil for a stack that came from the file Export.
	Source *Project
	Export string
	// Qualified is what Pulumi's --stack takes in the project's folder.
	Qualified string

	inBackend bool
	place     Place
}

func (m *Member) origin() string {
	if m.Source == nil {
		return m.Export
	}
	return m.Source.Dir() + " (as " + m.Qualified + ")"
}

// Set is the stacks that were read.
type Set struct {
	Members []*Member
	// Nameless are exports with no resources, which do not say of which stack they are.
	Nameless []string
	Notes    []string
}

// Stacks returns the members' stacks.
func (s *Set) Stacks() []*stackgraph.Stack {
	stacks := make([]*stackgraph.Stack, len(s.Members))
	for i, m := range s.Members {
		stacks[i] = m.Stack
	}
	return stacks
}

type reader struct {
	Request
	set      Set
	failures []error
}

// Read returns the stacks that it could read, and an error that names each one that it could not.
func Read(ctx context.Context, request Request) (*Set, error) {
	r := &reader{Request: request}
	r.Parallel, r.Timeout = cmp.Or(r.Parallel, DefaultParallel), cmp.Or(r.Timeout, DefaultTimeout)
	if r.skip == nil {
		r.skip = func(string) bool { return false }
	}
	members := r.find(ctx)
	failures := r.each(ctx, len(members), func(ctx context.Context, i int) (Step, error) {
		m := members[i]
		return Step{Activity: "read", Subject: cmp.Or(m.Export, m.String()), ByPulumi: m.inBackend}, m.read(ctx, r.Stdin)
	})
	byID := map[string]*Member{}
	for i, m := range members {
		switch first := byID[m.String()]; {
		case failures[i] != nil:
			r.fail(failures[i])
		case m.Name == "":
			r.set.Nameless = append(r.set.Nameless, m.Export)
		case m.Source == nil && (!m.place.wants(m.Name) || r.skip(m.String())):
		case first != nil:
			r.fail(fmt.Errorf("there are two stacks called %s, in %s and in %s; give only one", m, first.origin(), m.origin()))
		default:
			byID[m.String()], r.set.Members = m, append(r.set.Members, m)
		}
	}
	if ctx.Err() != nil {
		return &r.set, fmt.Errorf("stopped before every stack was read: %w", context.Cause(ctx))
	}
	return &r.set, errors.Join(r.failures...)
}

// urlSecrets matches the parts of a backend's URL that may hold credentials.
var urlSecrets = regexp.MustCompile(`(://)(?:[^\s/]*@)?([^\s?"']*)(?:\?[^\s"']*)?`)

func (r *reader) fail(err error) {
	if err != nil {
		r.failures = append(r.failures, errors.New(urlSecrets.ReplaceAllString(err.Error(), "$1$2")))
	}
}

// each runs n jobs, Parallel at a time, and returns their errors. A job returns what it worked on.
func (r *reader) each(ctx context.Context, n int, job func(context.Context, int) (Step, error)) []error {
	failures := make([]error, n)
	slots := make(chan struct{}, r.Parallel)
	var jobs sync.WaitGroup
	var reporting sync.Mutex
	done := 0
	for i := range n {
		slots <- struct{}{}
		if failures[i] = ctx.Err(); failures[i] != nil {
			<-slots
			continue
		}
		jobs.Go(func() {
			defer func() { <-slots }()
			ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("it took more than %s", r.Timeout))
			defer cancel()
			var step Step
			step, failures[i] = job(ctx, i)
			reporting.Lock()
			defer reporting.Unlock()
			if done++; r.Progress != nil && failures[i] == nil {
				step.Done, step.Total = done, n
				r.Progress(step)
			}
		})
	}
	jobs.Wait()
	return failures
}

func (m *Member) read(ctx context.Context, stdin io.Reader) error {
	if m.Source == nil {
		return m.readFile(stdin)
	}
	if m.inBackend {
		document, err := export.Run(ctx, export.Request{Dir: m.Source.Dir(), Stack: m.Qualified})
		if err != nil {
			return fmt.Errorf("cannot read the stack %s in %s: %w", m, m.Source.Dir(), err)
		}
		if project, _ := document.Stack(); project != "" && project != m.Project {
			return fmt.Errorf("the backend gives %s the state of the project %q; if it is in the old layout, without projects, "+
				"run `pulumi state upgrade` or give exports", m, project)
		}
		m.Snapshot = document.Resources
	}
	m.Undeployed = len(m.Snapshot.Resources()) == 0
	return nil
}

func (m *Member) readFile(stdin io.Reader) error {
	document, err := load.File(m.Export, stdin)
	if err != nil {
		return err
	}
	if document.IsPreview {
		return fmt.Errorf("%s is a preview; give the output of `pulumi stack export`", m.Export)
	}
	project, name := document.Stack()
	if len(document.Resources.Resources()) > 0 && (!validName.MatchString(project) || !validName.MatchString(name)) {
		return fmt.Errorf("%s is of a stack called %q, which Pulumi does not allow", m.Export, project+"/"+name)
	}
	m.Project, m.Name, m.Qualified, m.Snapshot = project, name, name, document.Resources
	return nil
}
