package clientfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kplan/internal/diag"
	"kplan/internal/lazy"
)

// loginModule is the one entry of a client's sasl.jaas.config:
//
//	class flag [name=value]... ;
type loginModule struct {
	class   string
	options entries
}

// parseJAAS follows Kafka's own parser, a java.io.StreamTokenizer. Its errors quote nothing,
// because after a stray quote any token may be part of a password.
func parseJAAS(text string, pos diag.Pos) (loginModule, error) {
	tokens, err := scanJAAS(text)
	if err != nil {
		return loginModule{}, err
	}
	return parseModule(tokens, pos)
}

// parseJAASFile returns the one module of the section that Kafka's clients use:
//
//	KafkaClient { module };
func parseJAASFile(text string, pos diag.Pos) (loginModule, error) {
	tokens, err := scanJAAS(text)
	if err != nil {
		return loginModule{}, err
	}
	for i := range len(tokens) - 1 {
		if tokens[i].text != "KafkaClient" || tokens[i+1].mark != '{' {
			continue
		}
		section := tokens[i+2:]
		end := slices.Index(section, token{mark: '}'})
		if end < 0 {
			return loginModule{}, errors.New("the KafkaClient section has no closing brace")
		}
		if slices.ContainsFunc(section[:end], func(t token) bool { return strings.Contains(t.text, "${") }) {
			return loginModule{}, errors.New("a value refers to a Java system property with ${...}; write it out")
		}
		module, err := parseModule(section[:end], pos)
		if err != nil {
			return loginModule{}, fmt.Errorf("KafkaClient's entry is not valid: %w", err)
		}
		return module, nil
	}
	return loginModule{}, errors.New("there is no KafkaClient section; add one, or set sasl.jaas.config")
}

func parseModule(tokens []token, pos diag.Pos) (loginModule, error) {
	flags := []string{"required", "requisite", "sufficient", "optional"}
	if len(tokens) < 2 || tokens[0].text == "" || !slices.Contains(flags, strings.ToLower(tokens[1].text)) {
		return loginModule{}, errors.New(`it must start with a login module's class and the word "required"`)
	}
	module := loginModule{class: tokens[0].text}
	rest := tokens[2:]
	for len(rest) >= 3 && rest[0].mark == 0 && rest[1].mark == '=' && rest[2].mark == 0 {
		module.options = append(module.options, entry{rest[0].text, rest[2].text, pos})
		rest = rest[3:]
	}
	switch {
	case len(rest) == 0:
		return loginModule{}, errors.New("it must end in a semicolon, and in a properties file a line that goes on must end in a backslash")
	case rest[0].mark != ';':
		return loginModule{}, errors.New(`each option must be name="value", with a quote inside a value written as \\"`)
	case len(rest) > 1:
		return loginModule{}, errors.New("a client has one login module, and nothing may follow its semicolon")
	}
	return module, nil
}

// token is a word or quoted string, or else one of the marks =, ;, { and }.
type token struct {
	text string
	mark byte
}

// jaasLexemes matches every part of any text: blanks, a comment, a mark, a quoted string or a word.
// One slash starts a comment as two do. A closing quote is captured, if there is one.
var jaasLexemes = lazy.Regexp(`(?s)[\x00- ]+|/\*.*?(?:\*/|$)|/[^\r\n]*|[=;{}]|` +
	`"(?:[^"\\\r\n]|\\.)*("?)|'(?:[^'\\\r\n]|\\.)*('?)|[^\x00- =;{}/"']+`)

func scanJAAS(text string) ([]token, error) {
	var tokens []token
	for _, match := range jaasLexemes().FindAllStringSubmatch(text, -1) {
		lexeme, closed := match[0], match[1]+match[2] != ""
		switch c := lexeme[0]; {
		case c <= ' ' || c == '/':
		case c == '=' || c == ';' || c == '{' || c == '}':
			tokens = append(tokens, token{mark: c})
		case closed:
			tokens = append(tokens, token{text: jaasEscape().ReplaceAllStringFunc(lexeme[1:len(lexeme)-1], unescapeJAAS)})
		case c == '"' || c == '\'':
			return nil, errors.New(`a quote is not closed; inside a value, write a quote as \\" and a backslash as \\\\`)
		default:
			tokens = append(tokens, token{text: lexeme})
		}
	}
	return tokens, nil
}

var jaasEscape = lazy.Regexp(`(?s)\\([0-3]?[0-7]{1,2}|.)`)

// unescapeJAAS reads a backslash with an octal number up to 377, a control character as in C, or else
// any character as it is.
func unescapeJAAS(escape string) string {
	if code, err := strconv.ParseUint(escape[1:], 8, 8); err == nil {
		return string(rune(code))
	}
	if control := strings.IndexByte("abfnrtv", escape[1]); control >= 0 {
		return string("\a\b\f\n\r\t\v"[control])
	}
	return escape[1:]
}
