// Package lazy keeps work out of kplan's start-up.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles on first use.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
