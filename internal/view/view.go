// Package view shows plans, reports, status and diagnostics as text, JSON or Markdown. A Printer
// writes text; the JSON and Markdown views are functions.
//
// Names and record contents come from outside, so every view escapes them for its own medium.
package view

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/fatih/color"

	"kplan/internal/addrs"
	"kplan/internal/target"
	"kplan/internal/words"
)

// Printer writes text for people. Call Flush when done.
type Printer struct {
	w     *bufio.Writer
	color bool
	// Verbose shows every partition, however many there are.
	Verbose bool
	// rows counts the table rows printed so far.
	rows int
}

// NewPrinter returns a printer, which uses colour if told to.
func NewPrinter(w io.Writer, color bool) *Printer {
	return &Printer{w: bufio.NewWriterSize(w, 64<<10), color: color}
}

// To returns a printer like this one for another writer.
func (p *Printer) To(w io.Writer) *Printer { return NewPrinter(w, p.color) }

// Flush writes what is buffered, and returns the first error of any write.
func (p *Printer) Flush() error { return p.w.Flush() }

// Line writes one line. Its arguments are escaped for a terminal.
func (p *Printer) Line(format string, args ...any) { p.styled(plainStyle, format, args...) }

type style []color.Attribute

var (
	plainStyle  style
	boldStyle   = style{color.Bold}
	addStyle    = style{color.Bold, color.FgGreen}
	changeStyle = style{color.Bold, color.FgYellow}
	dangerStyle = style{color.Bold, color.FgRed}
)

func (p *Printer) styled(s style, format string, args ...any) {
	p.w.WriteString(p.paint(s, Safe(fmt.Sprintf(format, args...))))
	p.w.WriteByte('\n')
}

func (p *Printer) paint(s style, text string) string {
	if !p.color || s == nil {
		return text
	}
	c := color.New(s...)
	c.EnableColor()
	return c.Sprint(text)
}

// Safe escapes whatever a terminal would act on, or that would not show: control characters, line
// breaks, direction overrides and bytes that are not UTF-8.
func Safe(text string) string {
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var b strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if piece := text[:size]; hidden(r) {
			quoted := strconv.QuoteToASCII(piece)
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteString(piece)
		}
		text = text[size:]
	}
	return b.String()
}

func hidden(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) }

// ShellWord quotes an argument for a POSIX shell, where it needs that.
func ShellWord(word string) string {
	switch {
	case word != "" && words.Plain(word, "_-+.,:/@="):
		return word
	case strings.ContainsFunc(word, hidden):
		return "$'" + Safe(strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(word)) + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// offset writes an offset, or a dash for none.
func offset(n int64) string {
	if n == addrs.None {
		return "-"
	}
	return words.Number(n)
}

// roughly writes a duration in its two largest units.
func roughly(d time.Duration) string {
	switch {
	case d >= 24*time.Hour:
		d = d.Round(time.Hour)
	case d >= time.Hour:
		d = d.Round(time.Minute)
	case d >= time.Second:
		d = d.Round(time.Second)
	}
	return target.FormatDuration(d)
}
