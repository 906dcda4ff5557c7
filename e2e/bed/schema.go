package bed

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// schemaFormat is part of the provider's cache key. Change it with writeSchema.
const schemaFormat = "schema without descriptions"

// writeSchema puts the provider's schema beside it. The YAML host parses the schema on every
// operation, and nine tenths of it is documentation, so that is left out.
func writeSchema(module, out string) error {
	source, err := goCommand(module, "list", "-m", "-f", "{{.Dir}}", providerModule)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(filepath.Join(source, "cmd", "pulumi-resource-kubernetes", "schema.json"))
	if err != nil {
		return err
	}
	var schema map[string]any
	if err := json.Unmarshal(data, &schema); err != nil {
		return fmt.Errorf("the provider's schema: %w", err)
	}
	dropDescriptions(schema)
	schema["version"] = ProviderVersion
	if data, err = json.Marshal(schema); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "schema.json"), data, 0o644)
}

func dropDescriptions(node map[string]any) {
	// A property that is itself called "description" has an object for its value, and stays.
	if _, isText := node["description"].(string); isText {
		delete(node, "description")
	}
	for _, child := range node {
		if child, ok := child.(map[string]any); ok {
			dropDescriptions(child)
		}
	}
}
