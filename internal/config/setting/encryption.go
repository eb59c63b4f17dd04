package setting

// The key server of HDFS encryption zones.
var (
	KeyProvider             = security.text("hadoop.security.key.provider.path", "", "The KMS, if the NameNode names none", asInHadoop)
	IgnoreNameNodesProvider = security.flag("dfs.client.ignore.namenode.default.kms.uri", false, "Uses that KMS whichever the NameNode names", asInHadoop)
	KMSTimeoutSeconds       = security.whole("hadoop.security.kms.client.timeout", 60, 0, 1<<31-1, "For one request to the KMS. 0 means for ever", asInHadoop)
	KMSRetries              = security.whole("hadoop.security.kms.client.failover.max.retries", 0, 0, 1<<31-1, "How often a request to the KMS is repeated", byDefault("the number of its hosts"), asInHadoop)
)
