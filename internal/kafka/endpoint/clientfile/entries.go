package clientfile

import (
	"slices"
	"strconv"
	"strings"

	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/lists"
)

// entry is a key with its value, from a line of the file or an option of sasl.jaas.config.
type entry struct {
	key, value string
	pos        diag.Pos
}

// entries are in the order written.
type entries []entry

// get returns the last entry with any of the keys, which is the one that counts, or the zero entry.
func (es entries) get(keys ...string) entry {
	for _, e := range slices.Backward(es) {
		if slices.Contains(keys, e.key) {
			return e
		}
	}
	return entry{}
}

func (es entries) secret(key string) desired.Secret { return desired.Secret(es.get(key).value) }

// refuse reports each setting on a subject that kplan cannot honour.
func (es entries) refuse(s subject) diag.Diagnostics {
	var diags diag.Diagnostics
	for _, e := range es {
		k := keys()[e.key]
		harmless := e.value == "" || slices.ContainsFunc(k.harmless, func(v string) bool { return strings.EqualFold(v, e.value) })
		if k.subject == s && k.refusal != "" && !harmless && e == es.get(e.key) {
			diags = append(diags, e.unsupported(k.refusal)...)
		}
	}
	return diags
}

func (e entry) invalid(rule string) diag.Diagnostics {
	return diag.Diagnostics{diag.Errorf(e.pos, "Invalid security setting", "%s is not valid. %s", e.key, rule)}
}

func (e entry) unsupported(reason string) diag.Diagnostics {
	return diag.Diagnostics{diag.Errorf(e.pos, "Unsupported security setting", "kplan cannot honour %s. %s", e.key, reason)}
}

// list splits a value at commas.
func (e entry) list() []string {
	return slices.DeleteFunc(lists.Map(strings.Split(e.value, ","), strings.TrimSpace), func(item string) bool { return item == "" })
}

// under returns the entries whose keys start with the prefix.
func (es entries) under(prefix string) entries {
	return lists.Filter(es, func(e entry) bool { return strings.HasPrefix(e.key, prefix) })
}

// decoder reads entries, and collects what is wrong with them.
type decoder struct {
	entries entries
	diags   diag.Diagnostics
}

func (d *decoder) report(diags diag.Diagnostics) { d.diags = append(d.diags, diags...) }

// oneOf returns the entry, among keys that are alternatives, that has a value.
func (d *decoder) oneOf(keys ...string) (found entry) {
	for _, key := range keys {
		switch e := d.entries.get(key); {
		case e.value == "":
		case found.value != "":
			d.report(e.invalid("It contradicts " + found.key + ". Keep one of them."))
		default:
			found = e
		}
	}
	return found
}

// flag reads a boolean as either client spells it.
func (d *decoder) flag(key string, unset bool) bool {
	e := d.entries.get(key)
	value, err := strconv.ParseBool(strings.ToLower(e.value))
	if err == nil {
		return value
	}
	if e.value != "" {
		d.report(e.invalid("It must be true or false."))
	}
	return unset
}
