// Package bed runs the real Pulumi CLI and Kubernetes provider against a real control plane on
// loopback, with a stand-in for the kubelet. Nothing in it reads the user's kubeconfig, Pulumi home
// or backend.
//
//	func TestMain(m *testing.M) { os.Exit(bed.Main(m)) }
//
//	func TestEdit(t *testing.T) {
//		cluster := bed.SharedCluster(t)
//		stack := bed.NewStack(t, cluster, "shop", "dev")
//		stack.SetProgram(before)
//		stack.Up().MustSucceed()
//
//		mark := cluster.Mark(t)
//		stack.SetProgram(after)
//		result := stack.Up("--skip-preview", "--policy-pack", bed.Product(t).Pack)
//		writes := cluster.WritesSince(t, mark, "shop")
//	}
package bed
