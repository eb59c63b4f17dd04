// Package formatstest tests formats, codecs and serializations from end to end: through whole local
// jobs, and under the build tag "cluster" against Hadoop's own readers, which need Java but no cluster.
package formatstest
