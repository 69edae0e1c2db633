// Package cbase is what a Go programmer would write by hand, in C, to call the
// native engines as fast as can be. It is the benchmarks' baseline.
package cbase
