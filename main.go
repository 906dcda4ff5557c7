// The root package makes the checkout itself a policy pack: Pulumi's Go language host
// builds the folder that holds PulumiPolicy.yaml.
package main

import "github.com/k8sguard/k8sguard/policypack"

func main() { policypack.Main() }
