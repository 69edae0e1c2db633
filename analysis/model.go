package analysis

import (
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"

	"github.com/luaweave/luaweave/bridgecatalog"
	"github.com/luaweave/luaweave/internal/script"
)

// A Package is the result of [Analyzer]: what one Go package declares, in source
// order. Declarations with faults are left out.
type Package struct {
	Types *types.Package
	Fset  *token.FileSet
	Files []*ast.File // less those that luaweave generated
	Dir   string      // absolute; empty if the package has no directives

	Registry *Registry // nil if the package gets a private one
	// Scripts holds the package's folder, then the one that its _test files add
	// with a //lua:scripts of their own. All sites see both. It is empty only if
	// the package has no directives.
	Scripts    []*Scripts
	Sites      []*Site
	Interfaces []*Interface
	Exports    []*Export
	Hotfixes   []*Hotfix
	// Unpatchable holds the methods of //lua:hotfix types that are left out.
	Unpatchable []Unpatchable

	// Catalog made the nodes of the declarations. Its Patch method gives the
	// catalog that made those of Hotfixes.
	Catalog *bridgecatalog.Catalog
}

// Empty reports whether the package has no directives.
func (p *Package) Empty() bool { return len(p.Scripts) == 0 }

// A Decl is what every declaration has.
type Decl struct {
	File *ast.File // holds the directive
	Pos  token.Pos // of the declared name, or of the name in a directive
	Test bool      // File is a _test.go file
	// Stamps are the comment lines, without newlines, that record the
	// declaration, and a hash of all that its code depends on, in the generated file.
	Stamps []string
}

// A Registry is the variable marked //lua:registry.
type Registry struct {
	Decl
	Var *types.Var
}

// Scripts is a folder of scripts. For the default folder, File is the first file
// with a directive, and is a test file only if all such files are.
type Scripts struct {
	Decl
	Explicit bool   // named by //lua:scripts
	Dir      string // relative to the package, with slashes: ".", "lua", "../common"
	Embedded bool   // false for a folder outside the package, which is only checked
	// Files are the scripts to embed: sorted, relative to the package, with
	// slashes. They are names, not patterns. There may be none.
	Files []string
	// Names are the folder's scripts, embedded or not: sorted, and relative to it.
	Names []string
}

// A SiteKind is the directive of a [Site].
type SiteKind string

const (
	Invoke SiteKind = "invoke"
	Run    SiteKind = "run"
	Config SiteKind = "config" // a Run of a bare chunk, with another way to give its result
)

// A Site is a bodiless function that calls Lua.
type Site struct {
	Decl
	Syntax *ast.FuncDecl
	Func   *types.Func
	Kind   SiteKind

	Flags []string // as written
	// JSON, Raise and Strict are the flags of those names.
	JSON, Raise, Strict bool

	// Module is as written: "game.rules", "rules.lua" or "{name}".
	Module string
	// ModuleParam is the index among Func's parameters, a context included, of
	// the string or Script that stands for the module. It is -1 if Module is fixed.
	ModuleParam int
	// Method is as written, and Path is its parsed form. Both are zero for a bare
	// chunk, and Path is if MethodParam is not -1. A Run's function is one plain name.
	Method      string
	MethodParam int
	Path        script.Method
	// Params are the Go names of Signature.Params. A Run of a bare chunk makes
	// them globals, and a variadic one is there an ordinary slice. Elsewhere they
	// may be empty or "_".
	Params []string
	// Indexes are those of Signature.Params among Func's parameters.
	Indexes []int
	// Signature lacks the parameters that name the module and the method. It has an
	// any in place of each whose index is in AsJSON.
	Signature *bridgecatalog.Signature
	AsJSON    []int

	// Script and Line say where the function is defined, by an absolute path. If
	// that is not known, Line is 0 and Script is the module's file, or empty.
	Script string
	Line   int

	directive *directive
}

// An Interface is a type marked //lua:interface.
type Interface struct {
	Decl
	Name *types.TypeName
	Type *bridgecatalog.Type

	syntax *ast.TypeSpec
}

// An ExportKind is the sort of thing that an [Export] is.
type ExportKind string

const (
	ExportFunc  ExportKind = "func"
	ExportType  ExportKind = "type"
	ExportConst ExportKind = "const"
	ExportVar   ExportKind = "var"
)

// An Export is what Lua reaches as Go.<Package>.<Name>.
type Export struct {
	Decl
	Package, Name string
	Object        types.Object // of this package, or of one that it imports
	Kind          ExportKind
	Flags         bridgecatalog.Flags // of a func; a type's are in its methods

	Signature *bridgecatalog.Signature // of a func
	Class     *bridgecatalog.Class     // of a type
	// Type is that of a const or var. An untyped constant must be converted to
	// it: it is bool, string, int64, uint64 or float64.
	Type     *bridgecatalog.Type
	ReadOnly bool // a const, or a var that crosses only to Lua

	at     analysis.Range // its name, in its declaration or in a list
	syntax *ast.FuncType  // of a func of this package
}

// A Hotfix is a function or method whose body a patch can replace.
type Hotfix struct {
	Decl
	Target string // "shop.Tax" or "shop.Cart.Total"
	Syntax *ast.FuncDecl
	Func   *types.Func
	// Receiver is nil for a function. For a method it is the Object node of *T,
	// also where the receiver is a struct, slice or map value. Any other value
	// receiver has the node of T.
	Receiver *bridgecatalog.Type
	// Signature lacks the receiver, is used in both directions, and is never Iter.
	Signature *bridgecatalog.Signature
}

// Unpatchable is a method that no patch can replace.
type Unpatchable struct {
	Target string
	Func   *types.Func
	Reason string
}
