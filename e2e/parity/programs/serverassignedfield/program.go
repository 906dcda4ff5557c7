// Package serverassignedfield reads the data of a Secret that is left empty for an operator to fill.
package serverassignedfield

import (
	"encoding/base64"
	"encoding/json"
	"fmt"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/k8sguard/k8sguard/e2e/parity/programs/workload"
)

// Program has the hazard server-assigned-field.
func Program(ctx *pulumi.Context) error {
	login, err := corev1.NewSecret(ctx, "server-assigned-field-login", &corev1.SecretArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("login")},
	})
	if err != nil {
		return err
	}
	url := login.Data.ApplyT(func(data map[string]string) (string, error) {
		text, err := base64.StdEncoding.DecodeString(data["login.json"])
		var fields map[string]any
		if len(text) > 0 {
			err = json.Unmarshal(text, &fields)
		}
		return fmt.Sprintf("postgres://%v@db", fields["user"]), err
	}).(pulumi.StringOutput)
	return workload.Deploy(ctx, "server-assigned-field", corev1.EnvVarArray{workload.Var("DATABASE", url)})
}
