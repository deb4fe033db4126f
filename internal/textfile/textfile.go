// Package textfile reads the files that people hand to kplan. Any of them may be a pipe.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Head reads at most one byte more than the limit, which is enough for the caller to refuse the file.
func Head(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit+1))
}

// Decode follows a byte order mark, and ends every line with LF.
func Decode(content []byte) (string, error) {
	content, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return strings.ReplaceAll(strings.ReplaceAll(string(content), "\r\n", "\n"), "\r", "\n"), err
}

// MaxSmall leaves room for a bundle of every public CA several times over.
const MaxSmall = 4 << 20

// Small returns the content of a file of settings, keys or tokens.
func Small(path string) ([]byte, error) {
	// Every other error quotes the path, which here would be a key.
	if strings.Contains(path, "\n") || strings.Contains(path, "-----BEGIN") {
		return nil, errors.New("the setting holds a file's content where its path belongs")
	}
	data, err := Head(path, MaxSmall)
	if len(data) > MaxSmall {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, MaxSmall>>20)
	}
	return data, err
}
