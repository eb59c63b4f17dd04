package setting

import "math"

// Where the servers are, and how long to wait for them.
var (
	NameNodeAddress   = servers.text("dfs.namenode.rpc-address.", "", "A name service's NameNode, or with `.ID` after it one of several")
	NameNodeIDs       = servers.text("dfs.ha.namenodes.", "", "Their IDs")
	RMAddress         = servers.text("yarn.resourcemanager.address", "", "The ResourceManager, or with `.ID` after it one of several")
	RMHost            = servers.text("yarn.resourcemanager.hostname", "", "The same, at port 8032")
	SeveralRMs        = servers.flag("yarn.resourcemanager.ha.enabled", false, "There are several")
	RMIDs             = servers.text("yarn.resourcemanager.ha.rm-ids", "", "Their IDs")
	RMPatience        = unsetByMinusOne(servers.millis("yarn.resourcemanager.connect.max-wait.ms", 900_000, 1, "How long a job is followed without one. If set, a submission waits as long for one of several"))
	HistoryAddress    = servers.text("mapreduce.jobhistory.address", "0.0.0.0:10020", "The job history server")
	HistoryWebAddress = servers.text("mapreduce.jobhistory.webapp.address", "", "Its web pages, for logs", byDefault("its port 19888"))
	HistoryTLSAddress = servers.text("mapreduce.jobhistory.webapp.https.address", "", "The same over TLS", byDefault("its port 19890"))
	HistoryWebPolicy  = servers.text("mapreduce.jobhistory.http.policy", "HTTP_ONLY", "`HTTPS_ONLY` picks those")
	NodeWebPolicy     = servers.text("yarn.http.policy", "HTTP_ONLY", "The same for the nodes")
	ConnectTimeout    = servers.millis("ipc.client.connect.timeout", 20_000, 0, "For connecting, and each step of a login", byDefault("20000 ms; 5000 until a server has answered"))
	CallTimeout       = servers.millis("ipc.client.rpc-timeout.ms", 120_000, math.MinInt32, "For one reply. 0 means the default")
	// The NameNode remembers finished calls for ten minutes. A later retry could be done twice.
	RetrySeconds = servers.whole("howdah.ipc.retry.seconds", 300, 0, 540, "How long one call is retried, in the place of `dfs.client.failover.*`")
)

// Security.
var (
	Authentication     = security.choice("hadoop.security.authentication", []string{"simple", "kerberos"}, "[How to log in](security.md#logging-in)")
	Keytab             = security.text("howdah.kerberos.keytab", "", "What `--keytab` sets")
	Principal          = security.text("howdah.kerberos.principal", "", "What `--principal` sets")
	ProxyUser          = security.text("howdah.proxy.user", "", "Whom to act as", byDefault("`$HADOOP_PROXY_USER`"))
	NameRules          = security.text("hadoop.security.auth_to_local", "DEFAULT", "How a principal becomes a user's name")
	NameNodePrincipal  = security.text("dfs.namenode.kerberos.principal", "", "Whom the NameNode must prove to be. With `.pattern` after it, a glob")
	RMPrincipal        = security.text("yarn.resourcemanager.principal", "", "The same for the ResourceManager")
	HistoryPrincipal   = security.text("mapreduce.jobhistory.principal", "", "The same for the history server")
	AllowSimpleServers = security.flag("ipc.client.fallback-to-simple-auth-allowed", false, "Lets a Kerberos user reach a cluster that has none")
	RPCProtection      = security.text("hadoop.rpc.protection", "authentication", "The levels that RPC may have: `authentication`, `integrity` or `privacy`")
	TransferProtection = security.text("dfs.data.transfer.protection", "", "The same for blocks")
	EncryptTransfer    = security.flag("dfs.encrypt.data.transfer", false, "Encrypts blocks on the wire")
	ShuffleTLS         = security.flag("mapreduce.shuffle.ssl.enabled", false, "Shuffles over TLS")
	TLSClientFile      = security.text("hadoop.ssl.client.conf", "ssl-client.xml", "The node's file that gives the default of the next two")
	TrustStore         = security.text("ssl.client.truststore.location", "", "A JKS, PKCS #12 or PEM file, which may be a side file. A certificate must name its host in a subject alternative name")
	TrustStorePassword = security.text("ssl.client.truststore.password", "", "Its password")
	ShuffleHash        = security.choice("hadoop.security.secret-manager.key-generator.algorithm", []string{"HmacSHA1", "HmacSHA256", "HmacSHA512"}, "What signs the shuffle's requests")
	ClientCertificates = security.flag("hadoop.ssl.require.client.cert", false, "Refused with a shuffle over TLS")
	EncryptSpills      = security.flag("mapreduce.job.encrypted-intermediate-data", false, "Refused on YARN")
	SensitiveKeys      = security.text("hadoop.security.sensitive-config-keys", "", "More settings to keep out of `job.xml`")
	TokensByAddress    = security.flag("hadoop.security.token.service.use_ip", true, "Tokens name their servers by address")
	TokenServers       = security.text("mapreduce.job.hdfs-servers", "", "More file systems to get tokens for, such as `hdfs://archive`")
	UnrenewedServers   = security.text("mapreduce.job.hdfs-servers.token-renewal.exclude", "", "Those that the ResourceManager cannot log in to. The job must then end before the token expires")
	RenewerSettings    = security.text("mapreduce.job.send-token-conf", "", "A regular expression for the only settings with which the ResourceManager renews tokens, if it lacks a name service")
	CancelTokens       = security.flag("mapreduce.job.complete.cancel.delegation.tokens", true, "Tokens end with the job")
	AggregatesLogs     = security.flag("yarn.log-aggregation-enable", false, "The job needs a token for the next")
	LogDir             = security.text("yarn.nodemanager.remote-app-log-dir", "/tmp/logs", "Where logs are gathered")
)
