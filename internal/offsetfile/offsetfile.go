// Package offsetfile reads and writes files of committed offsets.
package offsetfile

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"os"
	"strconv"
	"strings"

	"kplan/plan"
)

// Read parses the file at path.
func Read(path string) (*plan.OffsetRows, plan.Diagnostics) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, plan.Diagnostics{plan.Errorf(plan.Pos{File: path}, "Cannot read offsets file", "%v.", err)}
	}
	return Parse(path, data)
}

// Parse reads the Java tool's CSV.
func Parse(name string, data []byte) (*plan.OffsetRows, plan.Diagnostics) {
	rows := &plan.OffsetRows{ByGroup: map[string][]plan.OffsetRow{}}
	for i, line := range strings.Split(string(data), "\n") {
		cells, _ := csv.NewReader(strings.NewReader(line)).Read()
		if len(cells) == 0 {
			continue
		}
		if len(cells) == 3 {
			cells = append([]string{""}, cells...)
		}
		if len(cells) == 4 {
			p, err1 := strconv.ParseUint(cells[2], 10, 31)
			o, err2 := strconv.ParseUint(cells[3], 10, 63)
			if err1 == nil && err2 == nil {
				row := plan.OffsetRow{Partition: plan.Partition{Topic: cells[1], Number: int32(p)}, Offset: int64(o), Line: i + 1}
				rows.ByGroup[cells[0]] = append(rows.ByGroup[cells[0]], row)
				continue
			}
		}
		return nil, plan.Diagnostics{plan.Errorf(plan.Pos{File: name, Line: i + 1, Source: line}, "Invalid row in offsets file", "Write topic,partition,offset.")}
	}
	return rows, nil
}

// Commit is one group's committed offset on one partition.
type Commit struct {
	Group string
	plan.Partition
	Offset   int64
	Metadata string
}

// WriteCSV writes the Java tool's CSV.
func WriteCSV(w io.Writer, commits []Commit, withGroup bool) error {
	var records [][]string
	for _, c := range commits {
		record := []string{c.Group, c.Topic, strconv.Itoa(int(c.Number)), strconv.FormatInt(c.Offset, 10)}
		if !withGroup {
			record = record[1:]
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

// WriteJSON writes a versioned document.
func WriteJSON(w io.Writer, commits []Commit) error {
	return json.NewEncoder(w).Encode(struct {
		Version string   `json:"format_version"`
		Commits []Commit `json:"commits"`
	}{"1", commits})
}
