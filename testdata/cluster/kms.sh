# The key server of `cluster`, sourced by `CLUSTER_KMS=http cluster start`, or =https. Its daemon is named kms.
#
# Only the NameNode is told of it, so a client learns its address as on a real site. Anybody may make and use
# keys, except that the key `forbidden` decrypts for nobody. `tester` may act for `guest`. To make a zone:
#   cluster java org.apache.hadoop.crypto.key.KeyShell create KEY -provider "$(cat "$CLUSTER_DIR/conf/kms.provider")"
#   CLUSTER_USER=hdfs cluster java org.apache.hadoop.hdfs.tools.CryptoAdmin -createZone -keyName KEY -path FOLDER

provider=kms://$CLUSTER_KMS@localhost:$((port + 71))/kms

fetch_kms_jars() { # The two that the other daemons lack.
  local bridge artifact
  [ -e "$home/kms/complete" ] && return
  bridge=$(basename "$lib"/slf4j-api-*.jar .jar)
  for artifact in org.apache.hadoop:hadoop-kms:"$version" org.slf4j:jul-to-slf4j:"${bridge#slf4j-api-}"; do
    mvn -B -q -f "$home/pom.xml" dependency:copy -Dartifact="$artifact" -DoutputDirectory="$home/kms" >&2
  done
  touch "$home/kms/complete"
}

start_kms() { # Once the site's files are written and Kerberos is up.
  local conf=$dir/conf login=(hadoop.kms.authentication.type=simple) tls=false rules=() operation
  fetch_kms_jars
  mkdir -p "$dir/data"
  echo "$provider" >"$conf/kms.provider"
  if [ "$CLUSTER_KMS" = https ]; then
    tls=true
    [ -e "$conf/shuffle.jks" ] || make_shuffle_keys
  fi
  if secure; then
    local -x KRB5_CONFIG=$conf/krb5.conf KRB5_KDC_PROFILE=$krb/kdc.conf
    { kadmin.local addprinc -randkey HTTP/localhost && kadmin.local ktadd -k "$krb/HTTP.keytab" HTTP/localhost; } >>"$dir/logs/kdc.log" 2>&1
    login=(hadoop.kms.authentication.{type=kerberos,kerberos.keytab="$krb/HTTP.keytab",kerberos.principal="HTTP/localhost@$realm"})
  fi
  site "$conf/kms-site.xml" hadoop.kms.http.host=localhost hadoop.kms.http.port=$((port + 71)) hadoop.kms.ssl.enabled=$tls \
    hadoop.kms.key.provider.uri="jceks://file@$dir/data/kms.keystore" hadoop.http.temp.dir="$dir/data/kms" \
    hadoop.kms.proxyuser.tester.hosts='*' hadoop.kms.proxyuser.tester.users=guest "${login[@]}"
  for operation in MANAGEMENT GENERATE_EEK READ; do rules+=({default.key.acl,key.acl.forbidden}.$operation='*'); done
  site "$conf/kms-acls.xml" "${rules[@]}" default.key.acl.DECRYPT_EEK='*' key.acl.forbidden.DECRYPT_EEK=nobody
  launch kms
}
