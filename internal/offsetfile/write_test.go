package offsetfile

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"kplan/internal/target"
)

var writers = map[string]func(io.Writer, []Commit) error{
	"csv":  func(w io.Writer, commits []Commit) error { return WriteCSV(w, commits, true) },
	"json": WriteJSON,
}

func commit(group, topic string, partition int32, offset int64) Commit {
	return Commit{Group: group, Topic: topic, Number: partition, Offset: offset}
}

// byGroup is what Parse should make of the commits, lines aside.
func byGroup(commits []Commit) *target.Rows {
	rows := &target.Rows{ByGroup: map[string][]target.Row{}}
	for _, c := range commits {
		rows.ByGroup[c.Group] = append(rows.ByGroup[c.Group], target.Row{Partition: c.Partition, Offset: c.Offset})
	}
	return rows
}

func TestWrite(t *testing.T) {
	commits := []Commit{commit("billing", "orders", 0, 42), commit(`a,"b"`, "orders", 1, 17)}
	commits[0].Metadata = "<m>"
	for name, want := range map[string]string{
		"csv": "billing,orders,0,42\n\"a,\"\"b\"\"\",orders,1,17\n",
		"json": `{
  "format_version": "1",
  "commits": [
    {"group":"billing","topic":"orders","partition":0,"offset":42,"metadata":"<m>"},
    {"group":"a,\"b\"","topic":"orders","partition":1,"offset":17}
  ]
}
`,
	} {
		var out bytes.Buffer
		if err := writers[name](&out, commits); err != nil || out.String() != want {
			t.Errorf("%s: got %q, %v", name, out.String(), err)
		}
	}
}

func TestWriteCSVRefusesWhatWouldBeMisread(t *testing.T) {
	commits := []Commit{commit("a", "t", 0, 1), commit("two\nlines", "t", 0, 2)}
	var out bytes.Buffer
	for _, withGroup := range []bool{false, true} {
		if err := WriteCSV(&out, commits, withGroup); err == nil || out.Len() > 0 {
			t.Errorf("withGroup=%v: wrote %q, %v", withGroup, out.String(), err)
		}
	}
	if err := WriteCSV(&out, commits[1:], false); err != nil || out.String() != "t,0,2\n" {
		t.Errorf("one group: wrote %q, %v", out.String(), err)
	}
}

func TestWriteCSVRefusesFormulasAndControlCharacters(t *testing.T) {
	for _, group := range []string{"=1+1", "+a", "-a", "@a", "a\tb", "a\x1b[2J", "a\u009b"} {
		var out bytes.Buffer
		err := WriteCSV(&out, []Commit{commit("a", "t", 0, 1), commit(group, "t", 0, 1)}, true)
		if err == nil || !strings.Contains(err.Error(), "-format=json") || out.Len() > 0 {
			t.Errorf("%q: wrote %q, %v", group, out.String(), err)
		}
	}
}
