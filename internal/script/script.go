// Package script holds the rules for naming and reading Lua scripts, which the
// analyzer and the run time must agree on.
package script

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

// Files whose names end so are not scripts.
const (
	DefinitionSuffix = ".d.lua"    // type definitions for editors
	TestSuffix       = "_test.lua" // tests
)

// Paths returns the files that may hold a module, in search order, relative to
// the root of the scripts. It returns nil for a name that is empty or would
// reach outside the scripts.
//
// A module is a require name ("game.rules") or a path that ends in ".lua".
func Paths(module string) []string {
	if strings.ContainsAny(module, "\\\x00") {
		return nil
	}
	if path := strings.TrimPrefix(module, "./"); strings.HasSuffix(path, ".lua") {
		if !fs.ValidPath(path) {
			return nil
		}
		return []string{path}
	}
	stem := strings.ReplaceAll(module, ".", "/")
	if !fs.ValidPath(stem) {
		return nil
	}
	return []string{stem + ".lua", stem + "/init.lua"}
}

// Module returns the require name of the script at path, or path itself if no
// require name leads there.
func Module(path string) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(path, ".lua"), "/init")
	if name := strings.ReplaceAll(stem, "/", "."); slices.Contains(Paths(name), path) {
		return name
	}
	return path
}

// Source returns the Lua text of a script file: the file without its byte order
// mark or "#!" line. Line numbers are unchanged.
func Source(file []byte) []byte {
	file = bytes.TrimPrefix(file, []byte("\uFEFF"))
	if !bytes.HasPrefix(file, []byte("#")) {
		return file
	}
	if end := bytes.IndexAny(file, "\r\n"); end >= 0 {
		return file[end:]
	}
	return nil
}

// CheckEncoding refuses a file that is UTF-16, as Windows PowerShell writes it. Lua's own
// message would name some symbol.
func CheckEncoding(path string, file []byte) error {
	if bytes.HasPrefix(file, []byte("\xff\xfe")) || bytes.HasPrefix(file, []byte("\xfe\xff")) {
		return fmt.Errorf("%s:1: the file is UTF-16; save it as UTF-8", path)
	}
	return nil
}

// A Method names a function in a module: "f", "a.b.f", ":f" or "a:f".
type Method struct {
	Path []string // the keys that lead from the module to the function
	Self bool     // whether the table that holds the function is its first argument
}

// ParseMethod splits a method name, and reports whether it is well formed.
func ParseMethod(name string) (Method, bool) {
	table, function, self := strings.Cut(name, ":")
	m := Method{Self: self}
	if table != "" || !self {
		m.Path = strings.Split(table, ".")
	}
	if self {
		m.Path = append(m.Path, function)
	}
	return m, !slices.Contains(m.Path, "") && !strings.ContainsAny(function, ".:")
}
