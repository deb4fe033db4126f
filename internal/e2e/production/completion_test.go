package production

import (
	"slices"
	"strings"
	"testing"

	"kplan/internal/cli"
)

func TestCompletion(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	for line, want := range map[string][]string{
		"app":                      {"apply"},
		"-chdir x pl":              {"plan"},
		"-chd":                     {"-chdir"},
		"apply -au":                {"-auto-approve"},
		"apply -auto-approve --js": {"--json"},
		"plan -json -stat":         {"-state", "-state-topic"},
		"apply -auto-approve ":     nil,
		"-chdir ":                  nil,
	} {
		var out strings.Builder
		exit := cli.Run(t.Context(), strings.Split("__complete "+line, " "), cli.Streams{Out: &out, Err: &out})
		if got := strings.Fields(out.String()); exit != 0 || !slices.Equal(got, want) {
			t.Errorf("%q completes to %q with exit %d, want %q", line, got, exit, want)
		}
	}
}
