// Command pulumi-analyzer-k8sguard is the policy pack as a binary, for `pulumi preview --policy-pack`.
package main

import "github.com/k8sguard/k8sguard/policypack"

func main() { policypack.Main() }
