package rules

// crossStackDependency needs many stacks at once, so `k8sguard stacks check` does its checking.
var crossStackDependency = &Rule{
	ID: "cross-stack-dependency", InPlans: true,
	Summary: "A stack uses another's object with no StackReference to it, or stacks form a cycle.",
	Why: "A stack that names another stack's claim, configuration, Namespace or custom kind must be deployed after it " +
		"and destroyed before it. With no `StackReference`, nothing records that order, and a wrong one fails the " +
		"deployment or hangs the destroy. Stacks in a cycle have no order at all. `k8sguard stacks check` finds both.",
	Fix: "Export the name from the stack that owns the object, and read it through a `StackReference`. Break a cycle " +
		"by moving the shared objects to a stack of their own.",
	Wrong: `
volumes:
  - {name: data, persistentVolumeClaim: {claimName: data}}`,
	Right: `
storage:
  type: pulumi:pulumi:StackReference
  properties: {name: organization/storage/prod}
# in the Deployment's pod spec:
volumes:
  - {name: data, persistentVolumeClaim: {claimName: "${storage.outputs['claim']}"}}`,
}
