package suite

import (
	"context"
	"fmt"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

//lua:interface
type plugin interface {
	Name() string
	URLFor(ctx context.Context, id int) (string, error)
}

//lua:invoke m f
func toPlugin(p plugin) (plugin, error)

func pluginScript(name string) string {
	return fmt.Sprintf(`local Base = {} Base.__index = Base
		function Base:urlFor(id) if id < 0 then return nil, "negative" end return self:Name() .. "/" .. id end
		return setmetatable({ title = %q, Name = function(self) return self.title end }, Base)`, name)
}

func TestLoadedModuleFollowsReload(t *testing.T) {
	scripts := edit(t, 2, files{"m.lua": complete(``), "p.lua": pluginScript("one")})
	p := got(siteregistry.Load[plugin](t.Context(), registry, "p")).must(t)
	equal(t, p.Name(), "one")
	got(p.URLFor(t.Context(), -1)).fails(t, "p.URLFor: negative")

	scripts.set(files{"m.lua": complete(``), "p.lua": `return { name = print }`})
	fails(t, registry.Reload(t.Context()), `p.lua has no method "URLFor" or "urlFor"`)
	scripts.set(files{"m.lua": complete(``), "p.lua": pluginScript("two")})
	succeeds(t, registry.Reload(t.Context()))
	got(p.URLFor(t.Context(), 7)).is(t, "two/7")

	scripts.set(files{"m.lua": complete(``)}) // no site names it, so it may be deleted
	succeeds(t, registry.Reload(t.Context()))
	_, err := p.URLFor(t.Context(), 7)
	wraps(t, err, siteregistry.ErrNotFound)
}

func TestLoadReportsWhatIsMissing(t *testing.T) {
	script(t, `return { nmae = print }`)
	_, err := siteregistry.Load[plugin](t.Context(), registry, "m")
	wraps(t, err, siteregistry.ErrNotFound)
	fails(t, err, `m.lua has no method "Name" or "name"; did you mean "nmae"?`)
	fails(t, err, `no method "URLFor"`)
	got(siteregistry.Load[plugin](t.Context(), registry, "absent")).fails(t, `no script has the module "absent"`)
	got(siteregistry.Load[fmt.Stringer](t.Context(), registry, "m")).fails(t, "fmt.Stringer is not an interface marked //lua:interface")
}

func TestInterfaceAsAResult(t *testing.T) {
	use(t, siteregistry.Options{Scripts: files{
		"p.lua": pluginScript("table"),
		"m.lua": module(`assert(v == nil or v == require "p") return (require "p")`),
	}.fs()})
	p := got(toPlugin(nil)).must(t)
	got(got(toPlugin(p)).must(t).URLFor(t.Context(), 1)).is(t, "table/1")

	function(t, `return { name = print }`)
	_, err := toPlugin(nil)
	wraps(t, err, siteregistry.ErrNotFound)
	fails(t, err, `result 1: not a suite.plugin: the table has no method "URLFor" or "urlFor"`)
	function(t, `return nil`)
	got(toPlugin(nil)).is(t, nil)
}

type goPlugin struct{}

func (goPlugin) Name() string { return "go" }

func (goPlugin) URLFor(_ context.Context, id int) (string, error) { return fmt.Sprint("go/", id), nil }

func TestGoValueOfAnInterfaceIsATable(t *testing.T) {
	function(t, `assert(v:name() == "go" and v:URLFor(2) == "go/2") return v`)
	got(got(toPlugin(goPlugin{})).must(t).URLFor(t.Context(), 3)).is(t, "go/3")
}
