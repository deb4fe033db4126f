package clientconf

import (
	"slices"
	"strings"

	"kplan/internal/desired"
	"kplan/internal/lazy"
)

// variablePlaceholder matches what Spring, or a deployment's script, fills in: ${POD_NAME}, ${app.rack}
// or ${BATCH:200}. Only a name in capitals may have a default, to tell it from a config provider's.
var variablePlaceholder = lazy.Regexp(`\$\{([A-Za-z_][\w.-]*|[A-Z_][A-Z\d_]*:[^}]*)\}`)

// providersIn returns the block's config providers that a value calls on, with ${provider:key}. The
// Java client resolves those as it starts.
func providersIn(g *desired.Group, value string) []string {
	if g.Client == nil {
		return nil
	}
	return slices.DeleteFunc(items(g.Client.Properties["config.providers"].Value), func(provider string) bool {
		return !strings.Contains(value, "${"+provider+":")
	})
}
