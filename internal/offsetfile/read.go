// Package offsetfile reads and writes files of committed offsets: those of Kafka's own tools, rpk,
// kcl, Spark and Connect, and kplan's own JSON.
//
// The entry points are Read, WriteCSV and WriteJSON. Reading forgives what a spreadsheet or Windows
// does to a file's shape, but never guesses at a number, and never drops in silence a line that
// might be a row.
package offsetfile

import (
	"strings"

	"kplan/internal/diag"
	"kplan/internal/target"
	"kplan/internal/textfile"
)

// The limits on one file.
const (
	MaxBytes = 256 << 20
	MaxRows  = 2_000_000
)

// Read parses the file at path, which may be a pipe.
func Read(path string) (*target.Rows, diag.Diagnostics) {
	data, err := textfile.Head(path, MaxBytes)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return Parse(path, data)
}

// Parse reads a file's content; name serves only for positions. Each group's rows keep the file's
// order. The rows are nil if there is an error, and never empty otherwise.
func Parse(name string, data []byte) (*target.Rows, diag.Diagnostics) {
	if len(data) > MaxBytes {
		return nil, tooLarge(name)
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, unreadable(name, err)
	}
	if strings.Contains(text, "\x00") {
		return nil, diag.Diagnostics{diag.Errorf(diag.Pos{File: name}, "Offsets file is not text",
			"It holds NUL bytes, as a workbook does, or UTF-16 without a byte-order mark. Save it as CSV in UTF-8.")}
	}

	c := &collector{name: name, text: text, rows: map[string][]target.Row{}, seen: map[slot]int{}}
	switch {
	case opensJSON().MatchString(text):
		c.readJSON()
	case opensCheckpoint().MatchString(text):
		c.readCheckpoint()
	default:
		readTable(c, text)
	}
	return c.result()
}

func unreadable(name string, err error) diag.Diagnostics {
	return diag.Diagnostics{diag.Errorf(diag.Pos{File: name}, "Cannot read offsets file", "Reading it failed: %v.", err)}
}

func tooLarge(name string) diag.Diagnostics {
	return diag.Diagnostics{diag.Errorf(diag.Pos{File: name}, "Offsets file too large",
		"An offsets file may hold at most %d MiB and %d rows. Split it by group.", MaxBytes>>20, MaxRows)}
}
