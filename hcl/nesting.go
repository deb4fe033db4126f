package hcl

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// census is what one pass over the bytes of a text says, without lexing it.
type census struct {
	// tokens counts words, numbers, punctuation marks and line ends, also in strings and comments.
	tokens int
	// nesters counts the characters that could each deepen the syntax tree, or divide a string.
	nesters int
	// digits is the length of the longest run of digits.
	digits int
}

func takeCensus[Text string | []byte](text Text) (c census) {
	inWord, digits := false, 0
	for i := range len(text) {
		b := text[i]
		isDigit := '0' <= b && b <= '9'
		isLetter := 'a' <= b|0x20 && b|0x20 <= 'z' || b == '_'
		if isDigit {
			digits++
			c.digits = max(c.digits, digits)
		} else {
			digits = 0
		}
		switch b {
		case '(', '[', '{', '?', '!', '-', '+', '*', '/', '%', '<', '>', '=', '&', '|', '$':
			c.nesters++
		}
		if b != ' ' && (!inWord || !isDigit && !isLetter) {
			c.tokens++
		}
		inWord = isDigit || isLetter
	}
	return c
}

func checkTotalTokens(tokens int) {
	if tokens > maxTotalTokens {
		panic(runaway(fmt.Sprintf("There are more than the limit of %d words and punctuation marks in the files. Split the folder.", maxTotalTokens)))
	}
}

// checkSize refuses text that would cost the parser too much memory, time or stack.
func checkSize(text []byte, name string, start hcl.Pos) hcl.Diagnostics {
	here := hcl.Range{Filename: name, Start: start, End: start}
	c := takeCensus(text)
	if c.tokens > maxPieceTokens {
		return syntaxError(here, "Block too large", fmt.Sprintf(
			"From here on there are more than %d words and punctuation marks with no break between top-level blocks. "+
				"Split the block, or run kplan fmt on smaller files.", maxPieceTokens))
	}
	if c.nesters <= maxNesting && c.digits <= maxDigits && !bytes.Contains(text, []byte("<<")) {
		return nil
	}
	tokens, _ := hclsyntax.LexConfig(text, name, start)
	var n nesting
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenNumberLit && len(token.Bytes) > maxDigits {
			return syntaxError(token.Range, "Number too long", fmt.Sprintf("A number may have at most %d digits.", maxDigits))
		}
		if n.read(token); n.depth > maxNesting {
			return syntaxError(token.Range, "Nested too deeply", fmt.Sprintf(
				"Blocks, brackets, templates and chains of operators may go %d levels deep. Move a part into a local.", maxNesting))
		}
		if n.current.parts > maxStringParts {
			return syntaxError(token.Range, "String too long", fmt.Sprintf(
				"A string may have %d parts, where each line end, $ and %% starts one. Put the text in a file, and read it with file().", maxStringParts))
		}
	}
	return nil
}

var closers = map[hclsyntax.TokenType]hclsyntax.TokenType{
	hclsyntax.TokenOParen:          hclsyntax.TokenCParen,
	hclsyntax.TokenOBrack:          hclsyntax.TokenCBrack,
	hclsyntax.TokenOBrace:          hclsyntax.TokenCBrace,
	hclsyntax.TokenOQuote:          hclsyntax.TokenCQuote,
	hclsyntax.TokenOHeredoc:        hclsyntax.TokenCHeredoc,
	hclsyntax.TokenTemplateInterp:  hclsyntax.TokenTemplateSeqEnd,
	hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
}

// nesting follows a token stream, and bounds the depth of the tree that the parser would build.
type nesting struct {
	depth int
	// current is the innermost open bracket, or the top level.
	current bracket
	outer   []bracket
	// directives counts the open %{if} and %{for}.
	directives int
	previous   hclsyntax.TokenType
}

type bracket struct {
	closer hclsyntax.TokenType
	// chain counts the operators and indexes of the item being read, each of which adds a level.
	chain int
	// parts counts the pieces of text directly inside a string.
	parts int
	// spansLines is set where a line end does not end an item.
	spansLines bool
}

func (n *nesting) read(token hclsyntax.Token) {
	switch token.Type {
	case hclsyntax.TokenNewline, hclsyntax.TokenComment:
		if !n.current.spansLines && bytes.HasSuffix(token.Bytes, []byte("\n")) {
			n.endItem()
		}
		return
	case hclsyntax.TokenComma:
		n.endItem()
	case hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit:
		n.current.parts++
	case hclsyntax.TokenIdent:
		n.readWord(string(token.Bytes))
	case hclsyntax.TokenOBrack, hclsyntax.TokenQuestion, hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus,
		hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent, hclsyntax.TokenAnd, hclsyntax.TokenOr,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
		n.current.chain++
		n.depth++
	}
	if closer, opens := closers[token.Type]; opens {
		n.outer = append(n.outer, n.current)
		n.current = bracket{closer: closer, spansLines: token.Type != hclsyntax.TokenOBrace}
		n.depth++
	} else if last := len(n.outer) - 1; last >= 0 && token.Type == n.current.closer {
		n.endItem()
		n.current, n.outer = n.outer[last], n.outer[:last]
		n.depth--
	}
	n.previous = token.Type
}

func (n *nesting) readWord(word string) {
	switch {
	case n.previous == hclsyntax.TokenOBrace && word == "for":
		n.current.spansLines = true
	case n.previous != hclsyntax.TokenTemplateControl:
	case word == "if" || word == "for":
		n.directives++
		n.depth++
	case (word == "endif" || word == "endfor") && n.directives > 0:
		n.directives--
		n.depth--
	}
}

func (n *nesting) endItem() {
	n.depth -= n.current.chain
	n.current.chain = 0
}
