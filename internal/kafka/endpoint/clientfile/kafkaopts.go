package clientfile

import (
	"os"
	"slices"
	"strings"

	"kplan/internal/diag"
	"kplan/internal/textfile"
)

// javaProperty returns a system property from KAFKA_OPTS, which Kafka's scripts split at blanks.
func javaProperty(name string) string {
	for _, option := range slices.Backward(strings.Fields(os.Getenv("KAFKA_OPTS"))) {
		if value, ok := strings.CutPrefix(option, "-D"+name+"="); ok {
			return value
		}
	}
	return ""
}

// jaasFile returns the path of the JAAS file that KAFKA_OPTS names, or "".
func jaasFile() string {
	// A second "=" tells Java to read no other file.
	return strings.TrimPrefix(strings.TrimPrefix(javaProperty("java.security.auth.login.config"), "="), "file:")
}

// readJAASFile returns the login module of the file's KafkaClient section.
func readJAASFile(path string, from diag.Pos) (loginModule, diag.Diagnostics) {
	data, err := textfile.Small(path)
	if err != nil {
		return loginModule{}, diag.Diagnostics{diag.Errorf(from, "Unreadable JAAS file", "kplan cannot read the JAAS file that KAFKA_OPTS names: %v.", err)}
	}
	pos := diag.Pos{File: path}
	module, err := parseJAASFile(strings.TrimPrefix(string(data), "\uFEFF"), pos)
	if err != nil {
		return loginModule{}, diag.Diagnostics{diag.Errorf(pos, "Invalid JAAS file", "In the file that KAFKA_OPTS names, %v.", err)}
	}
	return module, nil
}
