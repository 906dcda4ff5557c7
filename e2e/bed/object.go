package bed

import (
	"fmt"
	"strconv"
)

// An Object is any Kubernetes object, as decoded JSON.
type Object map[string]any

// Field returns the value at a path of keys and list indexes, or nil.
func (o Object) Field(path ...string) any {
	var value any = map[string]any(o)
	for _, key := range path {
		switch node := value.(type) {
		case map[string]any:
			value = node[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(node) {
				return nil
			}
			value = node[i]
		default:
			return nil
		}
	}
	return value
}

// Text returns the value at a path as text, or "" if there is none.
func (o Object) Text(path ...string) string {
	value := o.Field(path...)
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata", "name") }

type objectMeta struct {
	Name, Namespace, UID string
	DeletionTimestamp    string
	Labels, Annotations  map[string]string
	OwnerReferences      []struct{ Kind, Name string }
}

type objectKey struct{ namespace, name string }

func (m objectMeta) key() objectKey { return objectKey{m.Namespace, m.Name} }
