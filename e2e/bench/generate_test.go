// Package bench times the product beside a yardstick, on generated input. docs/speed.md has the method.
package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/k8sguard/k8sguard/e2e/bed"
)

func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }

const groupSize = 5

func groupName(i int) string { return fmt.Sprintf("app%05d", i) }

// groupProgram is one service. It depends on the one before, and runs as the account of one far up that chain.
func groupProgram(i int) string {
	options, env := "", ""
	if i > 0 {
		options = fmt.Sprintf(`, "${%s}"`, groupName(i-1))
	}
	for n := range 12 {
		env += fmt.Sprintf("\n                  - {name: SETTING_%d, value: value-of-setting-%[1]d}", n)
	}
	return fmt.Sprintf(`
  %[1]s-account:
    type: kubernetes:core/v1:ServiceAccount
    properties:
      metadata: {namespace: bench, name: %[1]s, labels: {app: %[1]s}}
  %[1]s-settings:
    type: kubernetes:core/v1:ConfigMap
    properties:
      metadata: {namespace: bench, labels: {app: %[1]s}}
      data: {mode: fast, level: info, region: north}
  %[1]s-token:
    type: kubernetes:core/v1:Secret
    properties:
      metadata: {namespace: bench, labels: {app: %[1]s}}
      stringData: {token: not-a-real-token}
  %[1]s-service:
    type: kubernetes:core/v1:Service
    properties:
      metadata: {namespace: bench, name: %[1]s, labels: {app: %[1]s}, annotations: {pulumi.com/skipAwait: "true"}}
      spec: {selector: {app: %[1]s}, clusterIP: None, ports: [{name: http, port: 80, targetPort: 8080}]}
  %[1]s:
    type: kubernetes:apps/v1:Deployment
    options: {dependsOn: ["${%[1]s-account}"%[2]s]}
    properties:
      metadata: {namespace: bench, name: %[1]s, labels: {app: %[1]s}}
      spec:
        selector: {matchLabels: {app: %[1]s}}
        template:
          metadata: {labels: {app: %[1]s}}
          spec:
            serviceAccountName: %[4]s
            volumes: [{name: settings, configMap: {name: "${%[1]s-settings.metadata.name}"}}]
            containers:
              - name: app
                image: app:1.0
                ports: [{name: http, containerPort: 8080}]
                readinessProbe: {httpGet: {path: /ready, port: 8080}}
                resources: {requests: {cpu: 100m, memory: 64Mi}}
                volumeMounts: [{name: settings, mountPath: /etc/app}]
                env:%[3]s
                  - {name: TOKEN, valueFrom: {secretKeyRef: {name: "${%[1]s-token.metadata.name}", key: token}}}`,
		groupName(i), options, env, groupName(i/2))
}

func program(groups int) string {
	var b strings.Builder
	b.WriteString("resources:")
	for i := range groups {
		b.WriteString(groupProgram(i))
	}
	return b.String() + "\n"
}

// export is a stack's state as `pulumi stack export` writes it.
type export struct {
	Version    int                  `json:"version"`
	Deployment apitype.DeploymentV3 `json:"deployment"`
}

var deployed struct {
	sync.Once
	text []byte
}

// template returns the state of one service that was really deployed, so that copies have the real shape.
func template(b *testing.B) export {
	deployed.Do(func() {
		cluster := bed.SharedCluster(b)
		cluster.CreateNamespace(b, "bench")
		stack := bed.NewStack(b, cluster, "bench", "dev")
		stack.SetProgram(program(1))
		stack.Up("--skip-preview").MustSucceed()
		deployed.text = stack.Export()
	})
	var state export
	if err := json.Unmarshal(deployed.text, &state); err != nil {
		b.Fatal(err)
	}
	return state
}

// renamed returns a copy of a resource of the template for the i-th service.
func renamed(b *testing.B, r apitype.ResourceV3, i int) apitype.ResourceV3 {
	text, err := json.Marshal(r)
	if err != nil {
		b.Fatal(err)
	}
	account := `"serviceAccountName":"`
	replacer := strings.NewReplacer(account+groupName(0), account+groupName(i/2), groupName(0), groupName(i))
	var copied apitype.ResourceV3
	if err := json.Unmarshal([]byte(replacer.Replace(string(text))), &copied); err != nil {
		b.Fatal(err)
	}
	return copied
}

// generate builds a state from the template. fill gets a function that appends a kind's copy for one service.
func generate(b *testing.B, fill func(add func(kind string, i int) *apitype.ResourceV3)) export {
	state := template(b)
	byKind := map[string]apitype.ResourceV3{}
	var resources []*apitype.ResourceV3
	for _, r := range state.Deployment.Resources {
		if strings.HasPrefix(string(r.Type), "kubernetes:") {
			byKind[r.Type.Name().String()] = r
		} else {
			resources = append(resources, &r)
		}
	}
	fill(func(kind string, i int) *apitype.ResourceV3 {
		r := renamed(b, byKind[kind], i)
		resources = append(resources, &r)
		return &r
	})
	state.Deployment.Resources = nil
	for _, r := range resources {
		state.Deployment.Resources = append(state.Deployment.Resources, *r)
	}
	return state
}

// services is the state of program: each Deployment also depends on up to fanIn before it.
func services(b *testing.B, resources, fanIn int) export {
	return generate(b, func(add func(string, int) *apitype.ResourceV3) {
		var earlier []resource.URN
		for i := range resources / groupSize {
			for _, kind := range []string{"ServiceAccount", "ConfigMap", "Secret", "Service"} {
				add(kind, i)
			}
			workload := add("Deployment", i)
			workload.Dependencies = append(workload.Dependencies, earlier[max(0, i-fanIn):]...)
			earlier = append(earlier, workload.URN)
		}
	})
}

func fixName(r *apitype.ResourceV3) *apitype.ResourceV3 {
	delete(r.Inputs["metadata"].(map[string]any), "annotations")
	return r
}

func use(user *apitype.ResourceV3, property resource.PropertyKey, used *apitype.ResourceV3) *apitype.ResourceV3 {
	user.Dependencies = []resource.URN{used.URN}
	user.PropertyDependencies = map[resource.PropertyKey][]resource.URN{property: {used.URN}}
	return user
}

// fan is one fixed-name ConfigMap whose output every Deployment uses.
func fan(b *testing.B, consumers int) export {
	return generate(b, func(add func(string, int) *apitype.ResourceV3) {
		settings := fixName(add("ConfigMap", 0))
		for i := range consumers {
			use(add("Deployment", i), "spec", settings)
		}
	})
}

// chain is fixed-name ConfigMaps, each with an output of the last, and a Deployment at the end: all are traps.
func chain(b *testing.B, length int) export {
	return generate(b, func(add func(string, int) *apitype.ResourceV3) {
		last := fixName(add("ConfigMap", 0))
		for i := 1; i < length-1; i++ {
			last = use(fixName(add("ConfigMap", i)), "data", last)
		}
		use(add("Deployment", 0), "spec", last)
	})
}

func (e export) write(b *testing.B) string {
	return writeJSON(b, filepath.Join(b.TempDir(), "state.json"), e)
}

// writeManifests writes each object's inputs to a file of its own.
func (e export) writeManifests(b *testing.B) string {
	dir := b.TempDir()
	for i, r := range e.Deployment.Resources {
		if r.Inputs["kind"] == "Secret" {
			r.Inputs["data"] = map[string]string{"token": "dG9rZW4="}
		}
		if r.Inputs["kind"] != nil {
			writeJSON(b, filepath.Join(dir, fmt.Sprint(i, ".yaml")), r.Inputs)
		}
	}
	return dir
}

func writeJSON(b *testing.B, path string, value any) string {
	text, err := json.MarshalIndent(value, "", "    ")
	if err == nil {
		err = os.WriteFile(path, text, 0o600)
	}
	if err != nil {
		b.Fatal(err)
	}
	return path
}
