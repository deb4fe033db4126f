package hcl

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"
)

// host is what a configuration can see of the machine.
type host struct {
	dir         string
	environment map[string]string
	// files holds what file() has read, by path.
	files     map[string]string
	bytesRead int
}

func newHost(o Options) host {
	h := host{dir: o.Dir, environment: make(map[string]string, len(o.Environ)), files: map[string]string{}}
	for _, entry := range o.Environ {
		name, value, _ := strings.Cut(entry, "=")
		h.environment[name] = value
	}
	return h
}

// path resolves a path against the folder, or against the home directory if it starts with ~/.
func (h *host) path(path string) string {
	home := cmp.Or(h.environment["HOME"], h.environment["USERPROFILE"])
	if rest, ok := strings.CutPrefix(path, "~"); ok && home != "" && (rest == "" || os.IsPathSeparator(rest[0])) {
		return filepath.Join(home, rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(h.dir, path)
}

// read reads a file within the limit on all files together.
func (h *host) read(path string) (string, error) {
	text, err := readFile(path)
	if h.bytesRead += len(text); h.bytesRead > maxTotalBytes {
		panic(runaway(fmt.Sprintf("The files that the configuration reads are larger than the limit of %d MiB together.", maxTotalBytes>>20)))
	}
	return text, err
}

// envFunc is env(name), and env(name, default), whose default may be null.
func envFunc(c call) (cty.Value, error) {
	name, sensitive := unmark(c.args[0])
	if name.IsNull() {
		return cty.NilVal, argumentError{0, discreet("it is null")}
	}
	text, set := c.environment[name.AsString()]
	if !set && len(c.args) > 1 {
		return markIf(sensitive, c.args[1]), nil
	}
	if !set {
		return cty.NilVal, discreetf("%s is not set; set it, or give a default as a second argument", c.subject(name.AsString(), "the variable"))
	}
	v, err := newString(text)
	if err != nil {
		return cty.NilVal, err
	}
	return markIf(sensitive, v), nil
}

func fileFunc(c call) (cty.Value, error) {
	path := c.path(c.text(0))
	text, cached := c.files[path]
	if !cached {
		c.spend(10 * objectCost)
		var err error
		if text, err = c.read(path); err != nil {
			return cty.NilVal, discreetf("cannot read %s: %s", c.subject(path, "the file"), err)
		}
		c.files[path] = text
	}
	c.spend(len(text) / bytesPerStep)
	if !utf8.ValidString(text) {
		return cty.NilVal, discreet("the file is not UTF-8 text")
	}
	return newString(text)
}

// subject quotes the name of a file or an environment variable, unless it was computed for a
// credential, in which case it may be a secret itself.
func (c call) subject(name, otherwise string) string {
	if _, literal := stringLiteral(c.expr.Args[0]); !literal && c.hides(c.expr.Range()) {
		return otherwise
	}
	return quote(name)
}
