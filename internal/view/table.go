package view

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"kplan/internal/lists"
)

// table is rows under a header. A title that starts with ">" is aligned to the right.
type table struct {
	titles []string
	rows   [][]string
}

func newTable(titles ...string) *table { return &table{titles: titles} }

func (t *table) add(cells ...string) {
	t.rows = append(t.rows, lists.Map(cells, Safe))
}

const (
	columnGap = "   "
	// hugeOutput is the number of rows past which tablewriter, which measures every cell's width on
	// a terminal, would take longer than the rest of the command.
	hugeOutput = 500
)

// table writes the table with each line indented. A column that is empty in every row is left out.
func (p *Printer) table(indent string, t *table) {
	header, rows, right := t.visible()
	layOut := layOutExactly
	if p.rows += len(rows); p.rows > hugeOutput {
		layOut = layOutQuickly
	}
	for line := range strings.Lines(layOut(header, rows, right)) {
		p.w.WriteString(indent)
		p.w.WriteString(strings.TrimRight(line, " \n"))
		p.w.WriteByte('\n')
	}
}

func (t *table) visible() (header []string, rows [][]string, right []bool) {
	rows = make([][]string, len(t.rows))
	for column, title := range t.titles {
		if !slices.ContainsFunc(t.rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		title, alignRight := strings.CutPrefix(title, ">")
		header, right = append(header, title), append(right, alignRight)
		for i, row := range t.rows {
			// Cells only ever move left, so each row can be its own storage.
			rows[i] = append(row[:len(header)-1], row[column])
		}
	}
	return header, rows, right
}

func layOutExactly(header []string, rows [][]string, right []bool) string {
	alignment := tw.CellAlignment{PerColumn: make([]tw.Align, len(right))}
	for i := range right {
		if alignment.PerColumn[i] = tw.AlignLeft; right[i] {
			alignment.PerColumn[i] = tw.AlignRight
		}
	}
	cells := tw.CellConfig{
		Alignment:  alignment,
		Formatting: tw.CellFormatting{AutoWrap: tw.WrapNone, AutoFormat: tw.Off},
		Padding:    tw.CellPadding{Global: tw.Padding{Right: columnGap, Overwrite: true}},
	}
	var out strings.Builder
	writer := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders: tw.BorderNone, Settings: tw.Settings{Lines: tw.LinesNone, Separators: tw.SeparatorsNone},
		})),
		tablewriter.WithHeaderConfig(cells), tablewriter.WithRowConfig(cells), tablewriter.WithTrimSpace(tw.Off),
	)
	writer.Header(header)
	if writer.Bulk(rows) != nil || writer.Render() != nil {
		panic("tablewriter cannot lay out rows of strings in memory")
	}
	return out.String()
}

// layOutQuickly takes every character to be one column wide.
func layOutQuickly(header []string, rows [][]string, right []bool) string {
	rows = append([][]string{header}, rows...)
	widths := make([]int, len(header))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
			if right[i] {
				cell, padding = padding, cell
			}
			out.WriteString(cell)
			out.WriteString(padding)
			out.WriteString(columnGap)
		}
		out.WriteByte('\n')
	}
	return out.String()
}
