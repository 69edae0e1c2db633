function test_global(t) end
