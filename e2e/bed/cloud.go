package bed

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

const (
	// Provisioner names the stand-in that makes volumes. The default StorageClass, "standard", uses it.
	Provisioner = "bed.k8sguard.test"

	provisionerAnnotation  = "volume.kubernetes.io/storage-provisioner"
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
)

type claim struct {
	Metadata objectMeta
	Spec     struct {
		StorageClassName, VolumeName, VolumeMode string
		AccessModes                              []string
		Resources                                struct{ Requests map[string]string }
	}
	Status struct{ Phase string }
}

type persistentVolume struct {
	Spec   struct{ PersistentVolumeReclaimPolicy string }
	Status struct{ Phase string }
}

// exposed is a Service or an Ingress.
type exposed struct {
	Kind   string
	Spec   struct{ Type string }
	Status struct {
		LoadBalancer struct{ Ingress []json.RawMessage }
	}
}

// startCloud stands in for a cloud's controllers: it provisions volumes for every StorageClass, and
// gives load balancers and Ingresses an address.
func startCloud(ctx context.Context, api *client) error {
	control(ctx, api, "v1", "persistentvolumeclaims", func(_ string, c claim) error { return provision(api, c) })
	control(ctx, api, "v1", "persistentvolumes", func(path string, v persistentVolume) error {
		if v.Status.Phase != "Released" || v.Spec.PersistentVolumeReclaimPolicy != "Delete" {
			return nil
		}
		return api.do(http.MethodDelete, path, nil, nil)
	})
	address := func(path string, e exposed) error {
		if e.Kind == "Service" && e.Spec.Type != "LoadBalancer" || len(e.Status.LoadBalancer.Ingress) > 0 {
			return nil
		}
		return api.patch(path+"/status", Object{"status": Object{"loadBalancer": Object{"ingress": []Object{{"ip": "192.0.2.1"}}}}})
	}
	control(ctx, api, "v1", "services", address)
	control(ctx, api, "networking.k8s.io/v1", "ingresses", address)
	return api.post(Path("storage.k8s.io/v1", "storageclasses", "", ""), Object{
		"metadata":    Object{"name": "standard", "annotations": Object{"storageclass.kubernetes.io/is-default-class": "true"}},
		"provisioner": Provisioner, "allowVolumeExpansion": true,
	})
}

// provision makes a volume for a claim once the real binder has asked for one.
func provision(api *client, c claim) error {
	driver := c.Metadata.Annotations[provisionerAnnotation]
	if driver == "" || c.Spec.VolumeName != "" || c.Metadata.DeletionTimestamp != "" {
		return nil
	}
	var class struct{ ReclaimPolicy string }
	if err := api.get(Path("storage.k8s.io/v1", "storageclasses", "", c.Spec.StorageClassName), &class); err != nil {
		return err
	}
	name := "pvc-" + c.Metadata.UID
	err := api.post(Path("v1", "persistentvolumes", "", ""), Object{
		"metadata": Object{"name": name, "annotations": Object{"pv.kubernetes.io/provisioned-by": driver}},
		"spec": Object{
			"capacity": c.Spec.Resources.Requests, "accessModes": c.Spec.AccessModes, "volumeMode": c.Spec.VolumeMode,
			"storageClassName": c.Spec.StorageClassName, "persistentVolumeReclaimPolicy": class.ReclaimPolicy,
			"claimRef": Object{"namespace": c.Metadata.Namespace, "name": c.Metadata.Name, "uid": c.Metadata.UID},
			"csi":      Object{"driver": Provisioner, "volumeHandle": name},
		},
	})
	if hasStatus(err, http.StatusConflict) {
		return nil
	}
	return err
}

// claimObstacle says which claim keeps a pod from being scheduled, if any. Like the scheduler, it
// tells a claim that waits for its first consumer which node that will be on.
func claimObstacle(api *client, p pod) (string, error) {
	for _, v := range p.Spec.Volumes {
		name := v.PersistentVolumeClaim.ClaimName
		if name == "" {
			continue
		}
		var c claim
		path := Path("v1", "persistentvolumeclaims", p.Metadata.Namespace, name)
		switch err := api.get(path, &c); {
		case IsNotFound(err):
			return fmt.Sprintf("persistentvolumeclaim %q not found", name), nil
		case err != nil:
			return "", err
		case c.Metadata.DeletionTimestamp != "":
			return fmt.Sprintf("persistentvolumeclaim %q is being deleted", name), nil
		case c.Status.Phase != "Bound":
			selected := Object{"metadata": Object{"annotations": Object{selectedNodeAnnotation: nodeName}}}
			return fmt.Sprintf("persistentvolumeclaim %q is not bound", name), api.patch(path, selected)
		}
	}
	return "", nil
}
