package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/k8sguard/k8sguard/rules"
)

func newExplainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Explain a rule, or list them all",
		Args:  withUsage(cobra.MaximumNArgs(1)),
		ValidArgsFunction: func(_ *cobra.Command, args []string, typed string) (ids []string, _ cobra.ShellCompDirective) {
			for _, rule := range rules.All() {
				if len(args) == 0 && strings.HasPrefix(rule.ID, typed) {
					ids = append(ids, cobra.CompletionWithDesc(rule.ID, rule.Summary))
				}
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return listRules(cmd)
			}
			rule, err := rules.Find(args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(rule.Explanation()))
			return err
		},
	}
}

func listRules(cmd *cobra.Command) error {
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "RULE\tFOUND IN\tUP TO\tREPORTS")
	for _, rule := range rules.All() {
		var inputs []string
		if rule.InPlans {
			inputs = append(inputs, "plans")
		}
		if rule.InSource {
			inputs = append(inputs, "source")
		}
		level := "warning"
		if rule.CanBlock {
			level = "error"
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", rule.ID, strings.Join(inputs, ", "), level, rule.Summary)
	}
	return w.Flush()
}
