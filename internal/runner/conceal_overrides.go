package runner

import (
	"github.com/cfy-kube/cfy-kube/internal/ordered"
	"github.com/cfy-kube/cfy-kube/internal/pyliteral"
)

// learnOverrides finds what overrides set in a Secret, which the state does not hold under store_secret_data: false.
func (c *concealer) learnOverrides(settings any) {
	eachMap(settings, func(entry *ordered.Map) {
		if patch := entry.Child("patch"); isSecret(entry.Child("target")) || isSecret(patch) || patch.Get("stringData") != nil {
			c.learnSecretData(patch)
		}
		if operations, isList := entry.Get("patch").([]any); isList && isSecret(entry.Child("target")) {
			eachText(operations, []string{"op", "path", "from"}, func(text string) { c.Add(text) })
		}
	})
	eachText(settings, nil, func(text string) {
		if subscripts, value, err := pyliteral.ParseAssignment(text); err == nil && subscripts[0] == "stringData" {
			eachText(ordered.FromPlain(value), nil, func(text string) { c.Add(text) })
		}
	})
}
