package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/k8sguard/k8sguard/internal/gate"
)

const jsonVersion = 1

func (r *Report) writeJSON(w io.Writer) error {
	return WriteJSON(w, struct {
		Version    int           `json:"version"`
		Findings   []Finding     `json:"findings"`
		Notes      []string      `json:"notes"`
		Suppressed gate.Counts   `json:"suppressed"`
		Unused     []gate.Unused `json:"unusedSuppressions"`
		Error      string        `json:"error,omitempty"`
	}{jsonVersion, orEmpty(r.Findings), orEmpty(r.Notes), r.Suppressed, orEmpty(r.Unused), r.Failure})
}

// WriteJSON writes indented JSON that is also safe to show on a terminal or in a CI log.
func WriteJSON(w io.Writer, value any) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range splitHashes(encoded.String(), `\u0023`) {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
