// Package convert moves values between Go and Lua, on whichever engine the build chose.
//
//   - Codecs make and read values through a [Cursor], which knows where in a value
//     they are. A failure unwinds them by a panic that the cursor's owner recovers.
//   - A [Type] tells Lua's metamethods how to reach into a Go value. An object is
//     such a value, and a view is an object for a field, an item or an entry.
//   - Reflection converts what has no generated codec, by the same rules.
//
// It knows a call only as an [Invocation], and nothing of registries or waiting.
package convert
