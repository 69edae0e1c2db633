// Package inspect tests that every engine reports the same statements and calls.
package inspect
