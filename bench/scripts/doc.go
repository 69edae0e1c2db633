// Package scripts measures the default engine on whole programs: it runs those in
// testdata on Debian's lua5.1, on plain gopher-lua and on the default engine, each
// time in a new process with one thread, and reports that process's processor time.
//
//	bench/run scripts
package scripts
