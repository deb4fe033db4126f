package clientconf

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"kplan/internal/desired"
	"kplan/internal/words"
)

// Format is a kind of file that Render writes.
type Format string

// The formats.
const (
	Properties Format = "properties"
	Env        Format = "env"
	JSON       Format = "json"
	Spring     Format = "spring"
	ConfigMap  Format = "configmap"
)

// Extension is the usual end of a file's name, with its dot.
func (f Format) Extension() string {
	switch f {
	case Spring:
		return ".properties"
	case ConfigMap:
		return ".yaml"
	case Properties, Env, JSON:
	}
	return "." + string(f)
}

// A refusal reports an entry that a format cannot hold.
type refusal func(e entry, reason string)

func (f Format) encode(g *desired.Group, library desired.Library, entries []entry, refuse refusal) []byte {
	switch f {
	case JSON:
		return encodeJSON(entries)
	case Env:
		return encodeEnv(variables(entries, refuse))
	case ConfigMap:
		return encodeConfigMap(g, variables(entries, refuse))
	case Spring:
		return encodeJavaProperties(springEntries(g, entries, refuse))
	case Properties:
	}
	if library == desired.Librdkafka {
		return encodePlain(entries, refuse)
	}
	return encodeJavaProperties(entries)
}

// encodeJavaProperties writes only ASCII, which reads the same as ISO-8859-1 and as UTF-8.
func encodeJavaProperties(entries []entry) (out []byte) {
	for _, e := range entries {
		out = append(appendEscaped(out, e.name, ` =:#!\`), '=')
		if strings.HasPrefix(e.Value, " ") {
			out = append(out, '\\')
		}
		out = append(appendEscaped(out, e.Value, `\`), '\n')
	}
	return out
}

func appendEscaped(out []byte, text, special string) []byte {
	for _, r := range text {
		switch {
		case r == '\n':
			out = append(out, `\n`...)
		case r < ' ' || r > '~':
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04X`, unit)
			}
		case strings.ContainsRune(special, r):
			out = append(out, '\\', byte(r))
		default:
			out = append(out, byte(r))
		}
	}
	return out
}

// encodePlain writes the key=value lines of librdkafka's tools, which have no escapes.
func encodePlain(entries []entry, refuse refusal) (out []byte) {
	for _, e := range entries {
		if !words.Plain(e.name, "._-") || strings.ContainsAny(e.Value, "\r\n\x00") || strings.TrimSpace(e.Value) != e.Value {
			refuse(e, "librdkafka's files have no way to write a line break, white space around a value or an odd name; use json")
		}
		out = fmt.Appendf(out, "%s=%s\n", e.name, e.Value)
	}
	return out
}

// envMarks keeps the three marks of a name apart in a variable's.
var envMarks = strings.NewReplacer(".", "_", "_", "__", "-", "___")

// variables renames the entries as environment variables.
func variables(entries []entry, refuse refusal) (renamed []entry) {
	taken := make(map[string]string, len(entries))
	for _, e := range entries {
		variable := "KAFKA_" + envMarks.Replace(strings.ToUpper(e.name))
		switch other, clash := taken[variable]; {
		case !words.Plain(e.name, "._-"):
			refuse(e, "its name has characters that a variable's cannot; use json")
		case clash:
			refuse(e, fmt.Sprintf("it and %q would both be %s; use json", other, variable))
		case strings.Contains(e.Value, "\x00"):
			refuse(e, "a variable cannot hold a NUL; use json")
		}
		taken[variable] = e.name
		renamed = append(renamed, entry{variable, e.Property})
	}
	return renamed
}

// encodeEnv quotes only where a shell needs it, since other readers of such files keep the quotes.
func encodeEnv(variables []entry) (out []byte) {
	for _, e := range variables {
		value := e.Value
		if !words.Plain(value, "._-,:/@%+=") {
			value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
		}
		out = fmt.Appendf(out, "%s=%s\n", e.name, value)
	}
	return out
}

// encodeJSON writes every value as a string, so that a group called 007 or true keeps its name.
func encodeJSON(entries []entry) []byte {
	out, _ := json.MarshalIndent(byName(entries), "", "  ") // Strings cannot fail.
	return append(out, '\n')
}

func byName(entries []entry) map[string]string {
	values := make(map[string]string, len(entries))
	for _, e := range entries {
		values[e.name] = e.Value
	}
	return values
}
