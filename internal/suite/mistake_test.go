package suite

import (
	"strings"
	"testing"

	"github.com/luaweave/luaweave/siteregistry"
)

func TestAForkAddsToGlobalsThatItsParentLacks(t *testing.T) {
	script(t, "")
	fork := registry.Fork(func(o *siteregistry.Options) { o.Globals["room"] = "cellar" })
	got(fork.Eval(t.Context(), `assert(room == "cellar")`)).must(t)
	got(registry.Eval(t.Context(), `assert(room == nil)`)).must(t)
}

func TestMessagesShowOnlyWhatTheUserWrote(t *testing.T) {
	script(t, "")
	ctx := t.Context()
	table := got(registry.Eval(ctx, `return {a = 1}`)).must(t)[0]
	equal(t, table.Decode(ctx, new(map[string]string)).Error(), "Value.Decode: a: got number, want string")
	equal(t, table.Set(ctx, nil, 1).Error(), "Value.Set: table index is nil")
	if _, err := table.Call(ctx); !strings.HasPrefix(err.Error(), "Value.Call: attempt to call ") {
		t.Errorf("got %v", err)
	}
	equal(t, got(registry.Eval(ctx, `error("no")`)).err.Error(), "eval:1: no")
	equal(t, got(registry.Eval(ctx, `error("no", 0)`)).err.Error(), "eval: no")
}

func TestAScriptInUTF16IsRefusedByName(t *testing.T) {
	script(t, "")
	for _, source := range []string{"\xff\xfex\x00=\x001\x00", "\xfe\xff\x00x\x00=\x001"} {
		_, err := registry.Compile("a.lua", source)
		wraps(t, err, siteregistry.ErrSyntax)
		fails(t, err, "a.lua:1: the file is UTF-16; save it as UTF-8")
	}
}
