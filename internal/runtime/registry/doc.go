// Package registry runs calls between Go and Lua. From the outside in:
//
//   - A [Registry] has a current version of its scripts, and may have forks.
//   - A version runs on a fleet of VMs, and has an instance on each: its globals,
//     its modules, and the functions that sites have resolved to.
//   - A [Destination] takes a VM and begins an [Invocation], a call into Lua. A
//     [GoCall] is one in the other direction. Those of one goroutine on one VM
//     form a stack, which can be set aside while it waits in Go.
//   - The prelude, in Lua, does what is best said in Lua: worlds, modules and
//     metamethods. A VM loads each part of it when that is first needed.
//
// Package siteregistry is its face for users, and siteregistry/bridge for generated code.
package registry
