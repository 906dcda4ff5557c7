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
		if score := levenshtein.Match(strings.ToLower(word), strings.ToLower(candidate), nil); score > best {
			nearest, best = candidate, score
		}
	}
	return nearest
}
