-- Exercises the libraries that only trusted scripts get, in the given folder.
local dir = ...
local path = dir .. "/file"

local f = assert(io.open(path, "w"))
print(io.type(f), f:write("first\r\n", 1234567.5, " 0x10 -1e2 x\n", ("long"):rep(5000), "\n\nlast"))
print(f:read())
print(f:close(), io.type(f), tostring(f), io.type(1), pcall(f.read, f))

for line in io.lines(path) do print(#line, line:sub(1, 12)) end
f = assert(io.open(path, "r+b"))
print(f:read("*line", "*n", "*number", "*n", "*n"))
print(f:read(0, 2), f:seek(), f:seek("cur", -1), f:seek("set", 2), f:read(1))
print(f:seek("cur"), f:write("XY"), f:seek("set"), f:read(6))
print(f:seek("end", -2), f:read("*a", "*a", 0))
print(f:read(), f:read(1), pcall(function() f:read("x") end))
print(f:flush(), f:setvbuf("line"), f:close())

io.output(path)
io.write("return ", 0.1, ", ...")
print(io.close(), pcall(io.write, "x"))
io.output(io.stdout)
io.write(1e16, " ", 2, "\n")
f = assert(io.open(path, "at"))
f:write(", 3")
f:close()
io.input(path)
print(io.read("*a"), dofile(path), loadfile(path)(2))
print(io.input():close(), io.stdout:close())

print(os.rename(path, path .. "2"), os.remove(path .. "2"), os.remove(path))
print(io.open(path))
print(io.open(path, "z"))
print(loadfile(path))
print(pcall(dofile, path))
print(pcall(function() io.lines(path) end))

f = io.tmpfile()
print(f:write("abc"), f:seek("set"), f:lines()(), f:close())
f = io.popen("cat > " .. path, "w")
print(f:write("piped"), f:close())
f = io.popen("cat " .. path)
print(f:read("*a"), f:close())
print(os.execute(), os.execute("exit 3"), os.getenv("LUA_PATH"), os.getenv("NOT SET"), os.setlocale(), os.setlocale("none"))
print(os.remove(os.tmpname()))
