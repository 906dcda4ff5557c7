package load

import (
	"encoding/json"
	"flag"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
)

var damageRounds = flag.Int("damage", 4, "damaged copies to make of each recording")

// slot is a place in decoded JSON.
type slot struct {
	value any
	set   func(any)
}

func slots(value any, found []slot) []slot {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if key != "managedFields" && key != "__inputs" {
				found = slots(value[key], append(found, slot{value[key], func(v any) { value[key] = v }}))
			}
		}
	case []any:
		for i := range value {
			found = slots(value[i], append(found, slot{value[i], func(v any) { value[i] = v }}))
		}
	}
	return found
}

// TestDamagedRecordings changes values inside well-formed recordings, which reaches the rules where
// byte-wise fuzzing stops at the parser.
func TestDamagedRecordings(t *testing.T) {
	paths, err := filepath.Glob(recordings + "/*/*/plain.json.gz")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no recordings: %v", err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	damage := func(text string) string {
		var document any
		if err := json.Unmarshal([]byte(text), &document); err != nil {
			t.Fatal(err)
		}
		places := slots(document, nil)
		var texts []any
		for _, place := range places {
			if _, isText := place.value.(string); isText {
				texts = append(texts, place.value)
			}
		}
		for range 1 + len(places)/60 {
			place := places[random.IntN(len(places))]
			choices := []any{nil, nil, nil}
			switch place.value.(type) {
			case string:
				choices = append(choices, "", Masked, "04da6b54-80e4-46f7-96ec-b56ff0331ba9")
				// One URN in place of another makes cycles, and steps that contradict each other.
				for range 20 {
					if other := texts[random.IntN(len(texts))].(string); isURN(other) == isURN(place.value.(string)) {
						choices = append(choices, other)
					}
				}
				if isURN(place.value.(string)) {
					choices = choices[min(6, len(choices)-1):]
				}
			case bool:
				choices = []any{true, false}
			case []any:
				choices = append(choices, []any{}, []any{nil})
			case map[string]any:
				choices = append(choices, map[string]any{})
			}
			place.set(choices[random.IntN(len(choices))])
		}
		damaged, err := json.Marshal(document)
		if err != nil {
			t.Fatal(err)
		}
		return string(damaged)
	}
	for _, path := range paths {
		state := recorded(t, filepath.Join(filepath.Dir(path), "state.json.gz"))
		for _, text := range []string{recorded(t, path), state} {
			for range *damageRounds / 2 {
				checkWhole(t, damage(text), state)
			}
		}
	}
}

func isURN(text string) bool { return len(text) > 4 && text[:4] == "urn:" }
