package view

import (
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"kplan/internal/addrs"
	"kplan/internal/lists"
	"kplan/internal/peek"
	"kplan/internal/target"
	"kplan/internal/words"
)

// shownHeaders bounds the headers shown as text for one record.
const shownHeaders = 50

// Peeked is what peek has read.
type Peeked struct {
	Partitions []peek.Partition
	// Searched says that the records are the matches of a search.
	Searched bool
	// Limit bounds the bytes shown of each key, value and header.
	Limit int
}

// Peek writes records.
func (p *Printer) Peek(peeked Peeked) {
	for _, at := range peeked.Partitions {
		for _, r := range at.Records {
			p.record(at.Partition, r, peeked.Limit)
		}
	}
	for _, alike := range lists.GroupBy(peeked.Partitions, func(at peek.Partition) string { return whyEmpty(at, peeked.Searched) }) {
		if why := whyEmpty(alike[0], peeked.Searched); why != "" {
			p.Line("%s: %s.", addrs.SetOf(alike, func(at peek.Partition) addrs.Partition { return at.Partition }), why)
		}
	}
}

var transactionNotes = map[peek.Transaction]string{
	peek.Aborted:   "   aborted: read_committed skips it",
	peek.Undecided: "   undecided: read_committed waits for an open transaction",
}

func (p *Printer) record(at addrs.Partition, r peek.Record, limit int) {
	p.styled(boldStyle, "%s offset %d   %s%s", at, r.Offset, stamp(r.Time), transactionNotes[r.Transaction])
	p.field("key:    ", r.Key, limit)
	for _, h := range r.Headers[:min(len(r.Headers), shownHeaders)] {
		p.Line(indent+"header: %s = %s", content([]byte(h.Key), limit), content(h.Value, limit))
	}
	if more := len(r.Headers) - shownHeaders; more > 0 {
		p.Line(indent+"and %s", words.Count(more, "more header"))
	}
	p.field("value:  ", r.Value, limit)
}

// field writes the JSON of a key or a value and, unless that says it all, its bytes with the reason.
func (p *Printer) field(label string, f peek.Field, limit int) {
	under := strings.Repeat(" ", len(label))
	if f.JSON != nil {
		p.Line(indent+label+"(%s) %s", f.Schema, content(f.JSON, limit))
		label = under
	}
	if f.JSON == nil || f.Err != nil {
		p.Line(indent+label+"%s", content(f.Bytes, limit))
	}
	if f.Err != nil {
		p.styled(changeStyle, indent+under+"Shown as bytes: %s", sentence(f.Err.Error()))
	}
}

// SearchSummary says how much was searched, and what could not be decoded for it.
func (p *Printer) SearchSummary(partitions []peek.Partition) {
	s := summarizeSearch(partitions)
	p.Line("Searched %s of %s, and found %s.", words.Count(s.Offsets, "offset"), words.Count(len(partitions), "partition"), words.Count(s.Matches, "record"))
	if s.Undecoded > 0 {
		p.styled(changeStyle, "A match may be missing: %s did not decode, and only the bytes were searched. The first: %s.",
			words.Count(s.Undecoded, "record"), s.WhyUndecoded)
	}
}

type searchSummary struct {
	Offsets      int64  `json:"offsets"`
	Matches      int    `json:"matches"`
	Undecoded    int64  `json:"undecoded"`
	WhyUndecoded string `json:"why_undecoded,omitempty"`
}

func summarizeSearch(partitions []peek.Partition) (s searchSummary) {
	for _, at := range partitions {
		s.Offsets += at.Next - at.Offset
		s.Matches += len(at.Records)
		s.Undecoded += at.Undecoded
		if s.WhyUndecoded == "" && at.WhyUndecoded != nil {
			s.WhyUndecoded = at.WhyUndecoded.Error()
		}
	}
	return s
}

// SearchProgress returns what writes a line on how far a search has come.
func SearchProgress(w io.Writer) func(peek.Progress) {
	return func(p peek.Progress) {
		fmt.Fprintf(w, "Searching: %s of %s, %s found\n", words.Number(p.Looked), words.Count(p.Total, "offset"), words.Number(p.Found))
	}
}

func stamp(t time.Time) string {
	if t.IsZero() {
		return "no timestamp"
	}
	return target.FormatTime(t)
}

func whyEmpty(at peek.Partition, searched bool) string {
	switch {
	case at.Log.Err != nil:
		return at.Log.Err.Error()
	case len(at.Records) > 0:
		return ""
	case at.Offset == addrs.None:
		return "no commit; use -to earliest to see the first record"
	case at.Offset < at.Log.Start:
		return "the commit is behind retention; use -to earliest to see the first record"
	case at.Offset > at.Log.End:
		return "the commit is past the end of the log"
	case searched:
		return "no match from there to the end of the log"
	}
	return "no record from there to the end of the log"
}

// isText reports whether bytes are UTF-8 without control characters other than white space.
func isText(data []byte) bool {
	return utf8.Valid(data) && !strings.ContainsFunc(string(data), func(r rune) bool { return r < ' ' && r != '\n' && r != '\r' && r != '\t' })
}

// clip returns at most limit bytes, without cutting a character of text in two.
func clip(data []byte, limit int) (clipped []byte, text bool) {
	if text = isText(data); len(data) <= limit {
		return data, text
	}
	for text && limit > 0 && !utf8.RuneStart(data[limit]) {
		limit--
	}
	return data[:limit], text
}

func content(data []byte, limit int) string {
	clipped, text := clip(data, limit)
	shown := string(clipped)
	switch {
	case data == nil:
		return "(null)"
	case len(data) == 0:
		return "(empty)"
	case !text:
		shown = "(binary) " + hex.EncodeToString(clipped)
	}
	if len(clipped) < len(data) {
		shown += fmt.Sprintf(" ... (%s in all; see -max-bytes)", words.Count(len(data), "byte"))
	}
	return shown
}
