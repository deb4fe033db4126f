package hcl

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"kplan/internal/diag"
	"kplan/internal/lists"
)

const (
	configSuffix    = ".hcl"
	variablesSuffix = ".kpvars"
	autoSuffix      = ".auto" + variablesSuffix
	byteOrderMark   = "\ufeff"
)

// Files lists the .hcl and .kpvars files in a folder, each joined to dir: a folder's own in order
// of name, then those of its subfolders. Dot files, dot folders and links to folders are left out.
func Files(dir string, recursive bool) ([]string, error) {
	files, folders, err := listFolder(dir)
	files = lists.Map(files, func(name string) string { return filepath.Join(dir, name) })
	if err != nil || !recursive {
		return files, err
	}
	for _, name := range folders {
		more, err := Files(filepath.Join(dir, name), true)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}

// listFolder gives the names of a folder's files of the language, and of its subfolders.
func listFolder(dir string) (files, folders []string, err error) {
	entries, err := os.ReadDir(cmp.Or(dir, "."))
	for _, entry := range entries {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."):
		case entry.IsDir():
			folders = append(folders, name)
		case entry.Type() == fs.ModeSymlink && isFolder(filepath.Join(dir, name)):
		case hasSuffix(name, configSuffix), hasSuffix(name, variablesSuffix):
			files = append(files, name)
		}
	}
	return files, folders, err
}

// hasSuffix ignores letter case, as the file systems of Windows and macOS do.
func hasSuffix(name, suffix string) bool { return strings.HasSuffix(strings.ToLower(name), suffix) }

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Format lays a file out in the standard way, keeping its byte order mark and its kind of line end.
// It returns nil for a file with syntax errors. The name is for diagnostics.
func Format(name string, src []byte) ([]byte, diag.Diagnostics) {
	text, err := decodeText(src)
	if err != nil {
		return nil, diag.Diagnostics{unreadable(name, err)}
	}
	s := &source{name: name, text: text, secret: hasSuffix(name, variablesSuffix)}
	r := newReporter()
	r.sources[name] = s
	var formatted []byte
	var w watchdog
	w.at.Store(&hcl.Range{Filename: name})
	diags, _ := w.run(func() diag.Diagnostics {
		return r.collect(func() {
			if diags := s.parse(text); diags.HasErrors() {
				hideSuspectText([]*source{s})
				r.addSyntax(diags)
			} else {
				s.body = nil // The tree is as large as the tokens that are now needed.
				formatted = hclwrite.Format([]byte(text))
			}
		})
	})
	if diags != nil {
		return nil, diags
	}
	out := append([]byte{}, formatted...)
	if bytes.Contains(src, []byte("\r\n")) {
		out = bytes.ReplaceAll(out, []byte("\n"), []byte("\r\n"))
	}
	if bytes.HasPrefix(src, []byte(byteOrderMark)) {
		out = append([]byte(byteOrderMark), out...)
	}
	return out, nil
}

// Mask returns a file's text for showing in a diff. Each line that may hold a secret keeps its
// layout and the name before its equals sign, and has the rest starred out.
func Mask(name string, src []byte) []byte {
	text, err := decodeText(src)
	if err != nil {
		return nil
	}
	s := &source{name: name, text: text, secret: hasSuffix(name, variablesSuffix)}
	hideSuspectText([]*source{s})
	opening, content := regexp.MustCompile(`^\s*[\w-]{1,24}\s*(=\s|=\s*"|\{)`), regexp.MustCompile(`[^\s{}\[\]"]+`)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if s.hides(i + 1) {
			kept := opening.FindString(line)
			lines[i] = kept + content.ReplaceAllString(line[len(kept):], "***")
		}
	}
	return []byte(strings.Join(lines, "\n"))
}
