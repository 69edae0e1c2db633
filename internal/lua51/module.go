package lua51

import (
	"context"
	"errors"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/luaweave/luaweave/internal/lua51/value"
	lua "github.com/yuin/gopher-lua"
)

// A gopher-lua module's functions run on an ordinary lua.LState, a guest, so all of
// gopher-lua's API is its own. They get shared values (see value.Share), among which
// a function of ours is a twin: a Go function that calls back into the interpreter.

// modules is what a VM keeps once a module has run.
type modules struct {
	first, spare *guest // that are idle. Set-up code may keep the first, so it is used when it can be.
	twins        map[uintptr]*lua.LFunction
	noEnv        *lua.LTable
	setup        *lua.LFunction // that is about to be called

	// What a module allocates cannot be seen, but it is at most what the process does.
	sampled   time.Time
	allocated uint64
	unseen    int64
}

// A guest serves the open calls, which nest, until it is idle again.
type guest struct {
	L       *lua.LState
	isFirst bool
	world   *Table  // whose globals L has
	thread  *Thread // that made the innermost visit
	visits  []*visit
	depth   int
	failure *failure // the last that a twin raised
}

// A visit is one call of a module's function.
type visit struct {
	// caller stands for the script's frame, so that gopher-lua's messages have its
	// position, and the name that it called the function by.
	caller lua.LFunction
	proto  lua.FunctionProto
	// callee has the upvalues of the function, and runs it.
	callee   lua.LFunction
	function *lua.LFunction
	args     []lua.LValue
	ctx      context.Context
	results  int
}

var callerProto = sync.OnceValue(func() *lua.FunctionProto {
	L := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer L.Close()
	fn, err := L.Load(strings.NewReader("local f = ...; f()"), "")
	if err != nil {
		panic(err)
	}
	return fn.Proto
})

// Setup runs gopher-lua set-up code on the current world, from a builtin.
func (t *Thread) Setup(setup func(*lua.LState)) {
	vm := t.vm
	m := vm.needModules()
	if pkg := vm.Globals().Get(value.String("package")); pkg.IsTable() { // for RegisterModule
		vm.registry().Set(&vm.heap, value.String("_LOADED"), pkg.Table().Get(value.String("loaded")))
	}
	env := value.Share(&vm.heap, vm.Globals().Value()).(*lua.LTable)
	m.setup = &lua.LFunction{IsG: true, Env: env, GFunction: func(L *lua.LState) int {
		setup(L)
		return 0
	}}
	t.call(value.Of(m.setup))
}

func (vm *VM) needModules() *modules {
	if vm.modules == nil {
		vm.modules = &modules{twins: map[uintptr]*lua.LFunction{}, noEnv: &lua.LTable{Metatable: lua.LNil}, first: newGuest()}
		vm.modules.first.isFirst = true
		vm.modules.sample()
	}
	return vm.modules
}

func newGuest() *guest {
	return &guest{L: lua.NewState(lua.Options{
		SkipOpenLibs: true, CallStackSize: 400, RegistrySize: 128, RegistryMaxSize: maxResults + 1000, RegistryGrowStep: 2048,
	})}
}

// takeGuest returns the guest of the open calls. Suspended calls keep theirs.
func (vm *VM) takeGuest() *guest {
	switch m := vm.needModules(); {
	case vm.guest != nil:
	case m.first != nil:
		vm.guest, m.first = m.first, nil
	case m.spare != nil:
		vm.guest, m.spare = m.spare, nil
	default:
		vm.guest = newGuest()
	}
	return vm.guest
}

// leaveGuest ends a visit, even for runtime.Goexit.
func (vm *VM) leaveGuest(g *guest, outer *Thread, v *visit) {
	clear(v.args)
	v.function, v.callee.Env, v.callee.Upvalues, v.ctx = nil, nil, nil, nil
	if g.depth, g.thread = g.depth-1, outer; g.depth > 0 {
		return
	}
	g.L.SetTop(0)
	g.L.RemoveContext()
	if g.failure, vm.guest = nil, nil; g.isFirst {
		vm.modules.first = g
	} else {
		vm.modules.spare = g
	}
}

// bind gives the guest the current world.
func (g *guest) bind(vm *VM) {
	if g.world == vm.world {
		return
	}
	g.world = nil
	share := func(t *Table) lua.LValue { return value.Share(&vm.heap, t.OrNil()) }
	g.L.Env = share(vm.Globals()).(*lua.LTable)
	g.L.G.Global, g.L.G.Registry = g.L.Env, share(vm.registry()).(*lua.LTable)
	g.L.SetMetatable(lua.LString(""), share(vm.worldTable(worldStringMeta)))
	g.L.SetMetatable(value.AnyObject, share(vm.Objects))
	g.world = vm.world
}

func setContext(L *lua.LState, ctx context.Context) {
	if ctx == nil {
		L.RemoveContext()
	} else {
		L.SetContext(ctx)
	}
}

func (g *guest) nextVisit() *visit {
	if g.depth == len(g.visits) {
		v := &visit{proto: *callerProto()}
		v.proto.DbgSourcePositions, v.proto.DbgCalls = slices.Clone(v.proto.DbgSourcePositions), slices.Clone(v.proto.DbgCalls)
		v.caller.Proto = &v.proto
		v.callee = lua.LFunction{IsG: true, GFunction: func(L *lua.LState) int { return v.run(L, g.thread) }}
		g.visits = append(g.visits, v)
	}
	g.depth++
	return g.visits[g.depth-1]
}

// callModule runs the module's function of the current frame, as a builtin.
func (t *Thread) callModule(function *lua.LFunction) int {
	vm := t.vm
	g := vm.takeGuest()
	v := g.nextVisit()
	defer vm.leaveGuest(g, g.thread, v)
	g.thread = t
	g.bind(vm)
	v.function, v.ctx, v.args = function, vm.bound.lasting(), v.args[:0]
	v.callee.Env, v.callee.Upvalues = function.Env, function.Upvalues
	for _, arg := range t.args() {
		v.args = append(v.args, value.Share(&vm.heap, arg))
	}
	vm.look()
	runsLua := !function.IsG
	if function == vm.modules.setup { // which may well use DoString
		runsLua, vm.modules.setup = true, nil
	}
	if runsLua && v.ctx != nil && v.ctx.Done() != nil {
		var release func()
		v.ctx, release = delay(v.ctx, vm.config.Grace.Time)
		defer release()
	}
	g.L.RemoveContext() // or the caller would not run during a grace
	err := g.L.PCall(v.pushCall(g.L, t), 0, nil)
	if !runsLua {
		vm.bound.excuse()
	} else if v.ctx != nil && v.ctx.Err() != nil {
		vm.Stop()
	}
	vm.checkStopped()
	for _, arg := range v.args {
		if twin, ok := arg.(*lua.LFunction); ok {
			value.Of(twin) // which takes up a change of its environment
		}
	}
	if vm.chargeModule(); err != nil {
		g.raise(vm, err)
	}
	if v.results == yielding {
		return t.yield()
	}
	return v.results
}

// delay returns a context that is done some time after ctx. gopher-lua stops its
// own Lua as soon as its context is done, so this is how that gets a grace.
func delay(ctx context.Context, by time.Duration) (delayed context.Context, release func()) {
	delayed, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(by, cancel) })
	return delayed, func() {
		stop()
		cancel()
	}
}

// pushCall pushes what calls the function, and returns the number of arguments.
func (v *visit) pushCall(L *lua.LState, t *Thread) int {
	owner, f := t.innermostScript()
	if f == nil {
		L.Push(&v.callee)
		return 0
	}
	v.proto.SourceName, v.proto.DbgCalls[0].Name = owner.closure(f).proto.File, "?"
	if name := t.calledAs(t.depth); name.Text != "" {
		v.proto.DbgCalls[0].Name = name.Text
	}
	for i := range v.proto.DbgSourcePositions {
		v.proto.DbgSourcePositions[i] = int(f.pc.Line)
	}
	L.Push(&v.caller)
	L.Push(&v.callee)
	return 1
}

// run calls the function, and leaves its results on t.
func (v *visit) run(L *lua.LState, t *Thread) int {
	setContext(L, v.ctx)
	if !v.function.IsG {
		L.Push(v.function)
	}
	for _, arg := range v.args {
		L.Push(arg)
	}
	if v.function.IsG {
		v.results = v.function.GFunction(L)
	} else {
		L.Call(len(v.args), lua.MultRet)
		v.results = L.GetTop()
	}
	n := v.results
	if n < 0 {
		n, v.results, t.top = L.GetTop(), yielding, int(t.frame().base)
	}
	for ; n > 0; n-- {
		t.Push(t.vm.adopt(L.Get(-n)))
	}
	return 0
}

// adopt returns a module's value, charged for as if it were new.
func (vm *VM) adopt(v lua.LValue) Value {
	adopted := value.Of(v)
	if adopted.IsString() {
		vm.owe(adopted.Len())
	} else if adopted.IsTable() || adopted.Is(value.Userdata) {
		vm.owe(twinSize)
	}
	return adopted
}

// raise raises the error that a module's function ended with.
func (g *guest) raise(vm *VM, err error) {
	raised := value.String(err.Error())
	if e, ok := errors.AsType[*lua.ApiError](err); ok {
		raised = vm.adopt(e.Object)
	}
	if g.failure != nil && value.RawEqual(g.failure.value, raised) {
		panic(g.failure) // which has the frames that it began in
	}
	raise(raised)
}

func (m *modules) sample() (since int64) {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	since, m.allocated, m.sampled = int64(sample[0].Value.Uint64()-m.allocated), sample[0].Value.Uint64(), time.Now()
	return since
}

// chargeModule takes a census if what modules may have allocated could pass the limit.
func (vm *VM) chargeModule() {
	m, limit := vm.modules, vm.config.MaxMemory
	if limit > 0 && time.Since(m.sampled) > time.Millisecond {
		if m.unseen += m.sample(); m.unseen > max(limit-vm.inUse(), limit/4) {
			start := time.Now()
			fits := vm.collect(0)
			m.sample()
			m.unseen, m.sampled = 0, time.Now().Add(time.Since(start)/2) // the rest of the process may be what allocates
			if !fits {
				raise(notEnoughMemory)
			}
		}
	}
	vm.heap.Reserve(0)
}
