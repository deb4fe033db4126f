package engine

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kplan/internal/lazy"
	"kplan/internal/sets"
	"kplan/internal/words"
)

// File is generated text, with the name that it gets in a folder.
type File struct {
	Name string
	Text []byte
}

// fileNames hands out names that are safe, and distinct, on every system.
type fileNames struct{ taken sets.Set[string] }

var (
	unsafeInName = lazy.Regexp(`[^A-Za-z0-9._-]+|^[.-]`)
	// Windows keeps these for devices, with any extension.
	deviceName = lazy.Regexp(`(?i)^(con|prn|aux|nul|com\d|lpt\d)(\.|$)`)
)

// next returns the name itself where it can, and otherwise a cleaned one with a hash of the name.
func (n *fileNames) next(name, extension string) string {
	const longest = 100
	stem := unsafeInName().ReplaceAllString(name, "_")
	if deviceName().MatchString(stem) {
		stem = "_" + stem
	}
	stem = stem[:min(len(stem), longest)]
	if stem != name || n.taken[strings.ToLower(stem)] {
		sum := sha256.Sum256([]byte(name))
		stem = fmt.Sprintf("%s-%x", stem, sum[:5])
	}
	n.taken.Add(strings.ToLower(stem))
	return stem + extension
}

// WriteNew puts the files in a folder, or none of them if any exists already.
func WriteNew(dir string, files []File) error {
	var taken []string
	for _, f := range files {
		if _, err := os.Lstat(filepath.Join(dir, f.Name)); err == nil {
			taken = append(taken, f.Name)
		}
	}
	if len(taken) > 0 {
		return fmt.Errorf("%s has %s already, and kplan never overwrites a file. Nothing was written; move them, or choose another folder", dir, words.Some(taken))
	}
	return writeAll(dir, files, createNew)
}

// WriteOver puts the files in a folder, replacing any of the same name.
func WriteOver(dir string, files []File) error { return writeAll(dir, files, os.Create) }

func writeAll(dir string, files []File, create func(string) (*os.File, error)) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, f := range files {
		file, err := create(filepath.Join(dir, f.Name))
		if err != nil {
			return err
		}
		if err := writeAndClose(file, f.Text); err != nil {
			return errors.Join(err, os.Remove(file.Name()))
		}
	}
	return nil
}

// createNew creates a file that must not exist yet.
func createNew(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("%s exists, and kplan never overwrites a file; choose another name", path)
	}
	return file, err
}

func writeAndClose(file *os.File, data []byte) error {
	_, err := file.Write(data)
	return errors.Join(err, file.Close())
}

// replaceFile writes a file whole or not at all.
func replaceFile(path string, data []byte, mode os.FileMode) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".kplan-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err := errors.Join(err, temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}
