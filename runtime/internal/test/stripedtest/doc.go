// Package stripedtest runs whole jobs on a real cluster with Kerberos, where everything, even the staging
// folder, is under an erasure coding policy. Its tests are under the build tag "cluster": see .ci/long.
package stripedtest
