// Package suggest finds the name that a user probably meant.
package suggest

import (
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest returns the candidate that is most like word, or "" if there are none.
func Nearest(word string, candidates []string) string {
	nearest, best := "", -1.0
	for _, candidate := range candidates {
		if score := likeness(word, candidate); score > best {
			nearest, best = candidate, score
		}
	}
	return nearest
}

// Alike reports whether one word could be a misspelling of the other: at least half of it is the same.
func Alike(a, b string) bool { return likeness(a, b) >= 0.5 }

func likeness(a, b string) float64 {
	return levenshtein.Match(strings.ToLower(a), strings.ToLower(b), nil)
}
