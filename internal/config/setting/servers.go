package setting

import "math"

// Where the servers are, and how long to wait for them.
var (
	NameNodeAddress   = servers.text("dfs.namenode.rpc-address.", "", "A name service's NameNode, or with `.ID` after it one of several", asInHadoop)
	NameNodeIDs       = servers.text("dfs.ha.namenodes.", "", "The IDs of a name service's NameNodes", asInHadoop)
	RMAddress         = servers.text("yarn.resourcemanager.address", "", "The ResourceManager, or with `.ID` after it one of several", asInHadoop)
	RMHost            = servers.text("yarn.resourcemanager.hostname", "", "The ResourceManager's host", asInHadoop)
	SeveralRMs        = servers.flag("yarn.resourcemanager.ha.enabled", false, "There are several ResourceManagers", asInHadoop)
	RMIDs             = servers.text("yarn.resourcemanager.ha.rm-ids", "", "The IDs of the ResourceManagers", asInHadoop)
	RMPatience        = patience(servers.millis("yarn.resourcemanager.connect.max-wait.ms", 900_000, -1, "How long a job is followed without a ResourceManager. If set, a submission waits as long for one of several. -1 is for ever"))
	HistoryAddress    = servers.text("mapreduce.jobhistory.address", "0.0.0.0:10020", "The job history server", asInHadoop)
	HistoryWebAddress = servers.text("mapreduce.jobhistory.webapp.address", "", "The history server's web pages", asInHadoop)
	HistoryTLSAddress = servers.text("mapreduce.jobhistory.webapp.https.address", "", "The history server's web pages over TLS", asInHadoop)
	HistoryWebPolicy  = servers.text("mapreduce.jobhistory.http.policy", "HTTP_ONLY", "Whether the history server's pages use TLS", asInHadoop)
	NodeWebPolicy     = servers.text("yarn.http.policy", "HTTP_ONLY", "Whether the nodes' pages use TLS", asInHadoop)
	ConnectTimeout    = servers.millis("ipc.client.connect.timeout", 20_000, 0, "For connecting, and each step of a login", byDefault("20000 ms; 5000 until a server has answered"))
	CallTimeout       = servers.millis("ipc.client.rpc-timeout.ms", 120_000, math.MinInt32, "For one reply. 0 means the default")
	// The NameNode remembers finished calls for ten minutes. A later retry could be done twice.
	RetrySeconds = servers.whole("howdah.ipc.retry.seconds", 300, 0, 540, "How long one call is retried, in the place of `dfs.client.failover.*`")
)

// Security.
var (
	Authentication     = security.choice("hadoop.security.authentication", []string{"simple", "kerberos"}, "How to log in", asInHadoop)
	Keytab             = security.text("howdah.kerberos.keytab", "", "What `--keytab` sets")
	Principal          = security.text("howdah.kerberos.principal", "", "What `--principal` sets")
	ProxyUser          = security.text("howdah.proxy.user", "", "Whom to act as", byDefault("`$HADOOP_PROXY_USER`"))
	NameRules          = security.text("hadoop.security.auth_to_local", "DEFAULT", "How a principal becomes a user's name", asInHadoop)
	NameNodePrincipal  = security.text("dfs.namenode.kerberos.principal", "", "Whom the NameNode must prove to be. With `.pattern` after it, a glob", asInHadoop)
	RMPrincipal        = security.text("yarn.resourcemanager.principal", "", "Whom the ResourceManager must prove to be", asInHadoop)
	HistoryPrincipal   = security.text("mapreduce.jobhistory.principal", "", "Whom the history server must prove to be", asInHadoop)
	AllowSimpleServers = security.flag("ipc.client.fallback-to-simple-auth-allowed", false, "Lets a Kerberos user reach a cluster that has none", asInHadoop)
	RPCProtection      = security.text("hadoop.rpc.protection", "authentication", "The levels that RPC may have: `authentication`, `integrity` or `privacy`", asInHadoop)
	TransferProtection = security.text("dfs.data.transfer.protection", "", "The levels that the transfer of blocks may have", asInHadoop)
	EncryptTransfer    = security.flag("dfs.encrypt.data.transfer", false, "Encrypts blocks on the wire", asInHadoop)
	ShuffleTLS         = security.flag("mapreduce.shuffle.ssl.enabled", false, "Shuffles over TLS", asInHadoop)
	TLSClientFile      = security.text("hadoop.ssl.client.conf", "ssl-client.xml", "The node's file that names its trust store", asInHadoop)
	TrustStore         = security.text("ssl.client.truststore.location", "", "A JKS, PKCS #12 or PEM file, which may be a side file. A certificate must name its host in a subject alternative name")
	TrustStorePassword = security.text("ssl.client.truststore.password", "", "The trust store's password", asInHadoop)
	ShuffleHash        = security.choice("hadoop.security.secret-manager.key-generator.algorithm", []string{"HmacSHA1", "HmacSHA256", "HmacSHA512"}, "What signs the shuffle's requests", asInHadoop)
	ClientCertificates = security.flag("hadoop.ssl.require.client.cert", false, "Refused with a shuffle over TLS")
	EncryptSpills      = security.flag("mapreduce.job.encrypted-intermediate-data", false, "Refused on YARN")
	SensitiveKeys      = security.text("hadoop.security.sensitive-config-keys", "", "More settings to keep out of `job.xml`", asInHadoop)
	TokensByAddress    = security.flag("hadoop.security.token.service.use_ip", true, "Tokens name their servers by address", asInHadoop)
	TokenServers       = security.text("mapreduce.job.hdfs-servers", "", "More file systems to get tokens for, such as `hdfs://archive`")
	UnrenewedServers   = security.text("mapreduce.job.hdfs-servers.token-renewal.exclude", "", "File systems that the ResourceManager cannot log in to. The job must then end before the token expires")
	RenewerSettings    = security.text("mapreduce.job.send-token-conf", "", "A regular expression for the only settings with which the ResourceManager renews tokens, if it lacks a name service")
	CancelTokens       = security.flag("mapreduce.job.complete.cancel.delegation.tokens", true, "Tokens end with the job", asInHadoop)
	AggregatesLogs     = security.flag("yarn.log-aggregation-enable", false, "Logs are gathered on HDFS", asInHadoop)
	LogDir             = security.text("yarn.nodemanager.remote-app-log-dir", "/tmp/logs", "Where logs are gathered", asInHadoop)
)
