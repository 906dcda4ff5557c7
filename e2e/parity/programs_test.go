package parity

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/autoscalerconflict"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/danglingreference"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/defaultprovider"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/duplicateobject"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/envduplicate"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/envforwardreference"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/hollowdependency"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/missingdependency"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/outputasstring"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/replacecascade"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/serverassignedfield"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/unstableorder"
	"github.com/k8sguard/k8sguard/e2e/parity/programs/volatiletemplate"
)

// A batch is a set of programs that share a stack.
type batch string

const (
	firstPreview batch = "first-preview"
	// withProvider is apart because its explicit provider would make a finding of every other resource.
	withProvider batch = "with-provider"
	// secondRun is for hazards that show in a plan only once the program has been deployed.
	secondRun batch = "second-run"
)

// programs has a program for each rule. Its folder is the rule's id without hyphens, and the names of its
// resources start with the id: that is how findings are traced to it.
var programs = map[string]struct {
	run   pulumi.RunFunc
	batch batch
}{
	"autoscaler-conflict":   {autoscalerconflict.Program, firstPreview},
	"dangling-reference":    {danglingreference.Program, firstPreview},
	"default-provider":      {defaultprovider.Program, withProvider},
	"duplicate-object":      {duplicateobject.Program, firstPreview},
	"env-duplicate":         {envduplicate.Program, firstPreview},
	"env-forward-reference": {envforwardreference.Program, firstPreview},
	"hollow-dependency":     {hollowdependency.Program, firstPreview},
	"missing-dependency":    {missingdependency.Program, firstPreview},
	"output-as-string":      {outputasstring.Program, firstPreview},
	"replace-cascade":       {replacecascade.Program, firstPreview},
	"server-assigned-field": {serverassignedfield.Program, secondRun},
	"unstable-order":        {unstableorder.Program, secondRun},
	"volatile-template":     {volatiletemplate.Program, secondRun},
}
