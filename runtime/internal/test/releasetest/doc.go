// Package releasetest builds release 1 from its commit, and holds today's code to what users have
// of it: job binaries, jobs' source, and files. In the scripts, $OLD holds release 1's programs.
package releasetest
