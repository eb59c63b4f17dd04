// Package streamingtest holds "howdah streaming" to Hadoop's own jar and to mrjob.
//
// The plain test compares a set of jobs' part files with digests of what the jar wrote. With the build
// tag cluster, the jar itself judges, and -update records its answers anew.
package streamingtest
