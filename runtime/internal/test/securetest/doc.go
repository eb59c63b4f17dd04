// Package securetest runs whole jobs on a real cluster that is set up as in production: Kerberos,
// privacy on every connection, the shuffle over TLS, and two of each master. It holds the fault
// suite. Its tests are under the build tag "cluster", and docs/security.md says how to run them.
package securetest
