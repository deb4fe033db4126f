package offsetfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"kplan/internal/addrs"
	"kplan/internal/words"
)

// Commit is one group's committed offset on one partition.
type Commit struct {
	Group string `json:"group,omitempty"`
	addrs.Partition
	Offset   int64  `json:"offset"`
	Metadata string `json:"metadata,omitempty"`
}

// WriteCSV writes what kafka-consumer-groups loads with --from-file: topic, partition and offset,
// after the group if withGroup is set. That tool takes every line for a row, so there is no header
// and no way to write a line break in a name. Commits that do not fit are an error, and then nothing
// is written.
func WriteCSV(w io.Writer, commits []Commit, withGroup bool) error {
	var out []byte
	for _, c := range commits {
		switch {
		case !withGroup && c.Group != commits[0].Group:
			return fmt.Errorf("groups %q and %q cannot share a CSV file that has no group column", commits[0].Group, c.Group)
		case !withGroup:
		case c.Group == "" || strings.ContainsFunc(c.Group, unicode.IsControl):
			return fmt.Errorf("the name of group %q cannot be written in CSV; export as JSON, with -format=json", c.Group)
		case strings.ContainsAny(c.Group[:1], "=+-@"):
			return fmt.Errorf("a spreadsheet would run the name of group %q as a formula; export as JSON, with -format=json", c.Group)
		case words.Plain(c.Group, "._-"):
			out = fmt.Appendf(out, "%s,", c.Group)
		default:
			// encoding/csv would leave a leading # or a trailing space bare, and readers drop those.
			out = fmt.Appendf(out, `"%s",`, strings.ReplaceAll(c.Group, `"`, `""`))
		}
		out = fmt.Appendf(out, "%s,%d,%d\n", c.Topic, c.Number, c.Offset)
	}
	_, err := w.Write(out)
	return err
}

// WriteJSON writes a versioned document with a commit to a line, so that it diffs well and an error
// can point at a row.
func WriteJSON(w io.Writer, commits []Commit) error {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	fmt.Fprintf(&out, "{\n  \"format_version\": \"%d\",\n  \"commits\": [", formatVersion)
	for i, c := range commits {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString("\n    ")
		if err := encoder.Encode(c); err != nil {
			return err
		}
		out.Truncate(out.Len() - len("\n"))
	}
	out.WriteString("\n  ]\n}\n")
	_, err := out.WriteTo(w)
	return err
}
