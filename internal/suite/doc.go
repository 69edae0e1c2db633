// Package suite is the behaviour suite, which is the same on every engine.
//
// Most tests give a registry of their own one script, m.lua, and call its
// function f through a site that has the signature under test.
package suite
