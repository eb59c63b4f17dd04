// Package zonetest runs Howdah against encryption zones and a real KMS, under the build tag "cluster".
//
// The cluster has Kerberos, and its KMS speaks https. With HOWDAH_TEST_SIMPLE=1 it has neither.
package zonetest
