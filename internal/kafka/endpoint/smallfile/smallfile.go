// Package smallfile reads the files that hold settings, keys and tokens. Read is its only entry point.
package smallfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// MaxSize leaves room for a bundle of every public CA several times over.
const MaxSize = 4 << 20

// Read returns the content of a file of at most MaxSize bytes. The file may be a pipe, so that
// secrets need not be on a disk.
func Read(path string) ([]byte, error) {
	// Every other error quotes the path, which here would be a key.
	if strings.Contains(path, "\n") || strings.Contains(path, "-----BEGIN") {
		return nil, errors.New("the setting holds a file's content where its path belongs")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, MaxSize>>20)
	}
	return data, nil
}
