// Package securetest runs whole jobs on a real cluster that is set up as in production: Kerberos,
// privacy on every connection (or the level in HOWDAH_TEST_PROTECTION), the shuffle over TLS, and two
// of each master. Its tests are under the build tag "cluster": see .ci/long.
//
// A round of the fault suite runs a word count and kills one process. Its seed picks the victim, the
// login and the moment. Rounds run three at once, so a seed does not replay exactly. Only a job that
// has a single attempt at everything, or whose commit is broken, may fail, and then with no _SUCCESS.
package securetest
