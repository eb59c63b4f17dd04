// Package clustertest runs the howdah command against a real Hadoop cluster with two NodeManagers.
// Its tests are under the build tag "cluster", and share one cluster:
//
//	go test -tags cluster -count=1 -timeout 30m ./internal/test/clustertest
//
// HADOOP_VERSION, CLUSTER_SET, CLUSTER_SECURE=1, CLUSTER_HA=1 and CLUSTER_SHUFFLE_TLS=1 choose
// another cluster, as they do for testdata/cluster/cluster. Go's test cache does not notice them,
// hence -count=1.
package clustertest
