// Package call has the one way into Lua, and the one way back out to Go.
//
//   - A [Runner] runs the calls of one registry, on its current [Version] of the scripts.
//   - A version runs on a group of VMs, and has an instance on each [VM]: its globals, its
//     modules, and the functions that sites have resolved to.
//   - A [Target] enters a VM and begins an [Invocation], a call into Lua. A [GoCall] is one
//     in the other direction. Those that nest directly form a stack.
//   - Go code that runs for a call is a parent. The calls that are part of it enter by its
//     door, and all others by the VM's own lock.
//   - The prelude, in Lua, does what is best said in Lua: worlds, modules and
//     metamethods. A VM loads each part of it when that is first needed.
package call
