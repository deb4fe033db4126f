package hcl

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// pieceBytes is about how much text is parsed at a time. Small pieces spread one file over all
// cores, keep the lexer's memory low, and rarely need the second lexing that checkSize may do.
const pieceBytes = 2048

// piece is a stretch of a source that starts and ends at the start of a line.
type piece struct {
	source *source
	start  hcl.Pos
	end    int

	body  *hclsyntax.Body
	diags hcl.Diagnostics
}

func (p *piece) text() string { return p.source.text[p.start.Byte:p.end] }

func (p *piece) parse() {
	text := []byte(p.text())
	if p.diags = checkSize(text, p.source.name, p.start); p.diags != nil {
		return
	}
	file, diags := hclsyntax.ParseConfig(text, p.source.name, p.start)
	p.body, p.diags = file.Body.(*hclsyntax.Body), slices.Clone(diags[:min(len(diags), maxErrors+1)])
}

// split cuts a source where top-level blocks seem to end. A wrong guess, inside a comment or a
// heredoc, leaves a piece that does not parse, which joinPieces then repairs.
func split(s *source) []*piece {
	var pieces []*piece
	start := hcl.InitialPos
	previous := ""
	for end, line := 0, 1; end < len(s.text); line++ {
		current, _, _ := strings.Cut(s.text[end:], "\n")
		between := previous == "}" || previous == "" && strings.HasPrefix(current, "group ")
		if between && end-start.Byte >= pieceBytes {
			pieces = append(pieces, &piece{source: s, start: start, end: end})
			start = hcl.Pos{Line: line, Column: 1, Byte: end}
		}
		previous = current
		end += len(current) + 1
	}
	return append(pieces, &piece{source: s, start: start, end: len(s.text)})
}

// parseAll parses the pieces of the sources. It gives a body to each source that is free of syntax
// errors, and returns the errors of the others.
func parseAll(sources []*source) hcl.Diagnostics {
	var pieces []*piece
	for _, s := range sources {
		pieces = append(pieces, s.pieces...)
	}
	eachPiece(pieces, func(i int) { pieces[i].parse() })

	var all hcl.Diagnostics
	for _, s := range sources {
		var diags hcl.Diagnostics
		if s.pieces, diags = joinPieces(s.pieces); diags == nil {
			s.body, diags = joinBodies(s.pieces)
		}
		all = append(all, diags...)
	}
	return all
}

// joinPieces extends each piece that failed over those after it until it parses. If it never does,
// the errors are those of the longest stretch that the lexer may be given.
func joinPieces(pieces []*piece) ([]*piece, hcl.Diagnostics) {
	var joined []*piece
	for len(pieces) > 0 {
		p, n := pieces[0], 1
		for p.diags.HasErrors() {
			if n == len(pieces) {
				return nil, p.diags
			}
			n = min(4*n, len(pieces))
			longer := &piece{source: p.source, start: p.start, end: pieces[n-1].end}
			if longer.parse(); longer.body == nil {
				return nil, p.diags
			}
			p = longer
		}
		joined, pieces = append(joined, p), pieces[n:]
	}
	return joined, nil
}

func joinBodies(pieces []*piece) (*hclsyntax.Body, hcl.Diagnostics) {
	body := &hclsyntax.Body{Attributes: hclsyntax.Attributes{}}
	for _, p := range pieces {
		body.Blocks = append(body.Blocks, p.body.Blocks...)
		for _, attr := range attributesInOrder(p.body) {
			if first := body.Attributes[attr.Name]; first != nil {
				return nil, syntaxError(attr.NameRange, "Attribute redefined",
					fmt.Sprintf("This was already set on line %d. Remove one of the two.", first.NameRange.Start.Line))
			}
			body.Attributes[attr.Name] = attr
		}
	}
	return body, nil
}

// parseExpression parses a source that is one expression.
func parseExpression(s *source) (hclsyntax.Expression, hcl.Diagnostics) {
	text := []byte(s.text)
	if diags := checkSize(text, s.name, hcl.InitialPos); diags != nil {
		return nil, diags
	}
	return hclsyntax.ParseExpression(text, s.name, hcl.InitialPos)
}

func syntaxError(at hcl.Range, summary, detail string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &at}}
}

// eachPiece calls do with the index of each piece, on all cores. Large pieces take turns, as each
// needs much memory while it is lexed.
func eachPiece(pieces []*piece, do func(i int)) {
	var next atomic.Int64
	var large sync.Mutex
	work := func() {
		for i := int(next.Add(1)) - 1; i < len(pieces); i = int(next.Add(1)) - 1 {
			if len(pieces[i].text()) < 32*pieceBytes {
				do(i)
				continue
			}
			large.Lock()
			do(i)
			large.Unlock()
		}
	}
	var workers sync.WaitGroup
	for range min(len(pieces), runtime.GOMAXPROCS(0)) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
}
