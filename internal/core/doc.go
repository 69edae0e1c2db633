// Package core is the run time, on whichever engine the build chose.
//
// Package siteregistry is its face for users, and siteregistry/bridge its typed
// face for generated code. From the outside in:
//
//   - A [Registry] has a pool of VMs for the current version of its scripts.
//   - A [Target] (a site, a Lua function that Go holds, a patch) takes a VM and
//     begins a [Call].
//   - Codecs make and read values through the Call, which knows where in a value
//     they are. A failure unwinds them by a panic that [Call.End] recovers.
//   - A [Function] is the same in the other direction, and a [Type] tells the
//     objects' metamethods how to reach into a Go value.
//   - The prelude, in Lua, does what is best said in Lua: modules, fresh globals
//     and iterators.
package core
